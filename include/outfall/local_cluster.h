#pragma once

#include <memory>
#include <string>

#include "outfall/builder.h"
#include "outfall/progress.h"

namespace outfall {

// Runs a topology in this process, from when it is made. One with no place for its ledger gets a temporary
// one, and so starts from the beginning each time.
class LocalCluster {
 public:
  // A bad topology is a usage Error.
  explicit LocalCluster(TopologyBuilder topology, RunOptions options = {});
  // Stops it, and waits.
  ~LocalCluster();

  // Returns once the spouts have finished, or after `stop`, with all that was read committed. Throws what
  // made the run fail.
  Progress wait();
  // These are safe on any thread.
  void stop();
  [[nodiscard]] Progress progress() const;
  // Of the status page, such as "http://127.0.0.1:9400"; empty without the topology's `http`. It is served
  // until the cluster is destroyed.
  [[nodiscard]] std::string http_url() const;

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

}  // namespace outfall
