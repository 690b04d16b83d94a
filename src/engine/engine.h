#pragma once

#include <memory>

#include "engine/variation.h"
#include "outfall/progress.h"
#include "outfall/registry.h"
#include "outfall/topology.h"
#include "store/store.h"

namespace outfall {

class SharedProgress;

// How a topology logs in to the store of its state.
[[nodiscard]] StoreOptions state_login(const Topology& topology);

// Runs a topology in this process.
class Engine {
 public:
  // Checks the graph, and touches no server: a fault is a usage Error. The registry outlives the engine.
  Engine(Topology topology, const Registry& registry, RunOptions options, const Variation& variation = {});
  ~Engine();

  // Tries each address and permission, and leaves nothing behind.
  void check();
  // Returns when the sources have ended, or after `stop`, with all that was read committed and published.
  // A server that is unreachable at the start is an Error; later it is waited for.
  void run();

  // These two are safe on any thread, but not in a signal handler.
  void stop();
  [[nodiscard]] Progress progress() const;

  // For a Monitor.
  [[nodiscard]] const Topology& topology() const;
  [[nodiscard]] const std::vector<ComponentInfo>& components() const;
  [[nodiscard]] Duration commit_every() const;
  [[nodiscard]] SharedProgress& live() const;

 private:
  class Supervisor;
  std::unique_ptr<Supervisor> supervisor_;
};

}  // namespace outfall
