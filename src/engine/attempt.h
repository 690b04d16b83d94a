#pragma once

#include <deque>
#include <memory>
#include <thread>

#include "engine/bolt_task.h"
#include "engine/spout_task.h"
#include "outfall/shuffle.h"

namespace outfall {

// The topology's tasks, wired up for one run. Any failure ends the attempt as a crash would, and the
// next one starts from the ledger with fresh bolts.
class Attempt {
 public:
  // `spouts` has a task for each one in the plan, in its order.
  Attempt(const Plan& plan, Run& run, std::deque<SpoutTask>& spouts, SharedProgress& progress);
  ~Attempt();

  [[nodiscard]] Coordinator& coordinator() { return coordinator_; }
  // Safe on any thread.
  void stop();
  // Commits batch after batch. Returns after the last one, or throws the first failure.
  void run(const Topology& topology);

 private:
  void wire(const Plan& plan);
  void commit(std::uint64_t batch, BatchReport report);

  std::deque<SpoutTask>& spouts_;
  Budget queued_;
  Coordinator coordinator_;
  std::unique_ptr<ShuffleSender> sender_;
  Pool pool_;
  Stage stage_;
  std::deque<TaskCore> cores_;
  std::deque<BoltTask> bolts_;
  std::vector<Output> still_open_;
  std::thread timers_;
};

}  // namespace outfall
