#pragma once

#include <optional>
#include <stop_token>
#include <vector>

#include "base/periodic.h"
#include "engine/coordinator.h"
#include "engine/plan.h"
#include "engine/shared_progress.h"
#include "engine/shuffle/traffic.h"
#include "ledger/run.h"

namespace outfall {

// A run's duties beside landing, on threads of their own so that landing never waits for them: its
// heartbeat, showing its splits, retiring dead runs, snapshots, and marking complete partitions.
class Caretaker {
 public:
  // What a destination had staged at the start.
  struct Staged {
    Destination* destination;
    std::vector<std::string> runs;
  };

  Caretaker(const Plan& plan, Run& run, Coordinator& coordinator, SharedProgress& progress,
            std::vector<Staged> staged);
  ~Caretaker() { ending_.request_stop(); }

  // Does a last round. Unless told to stop, it also finishes the commits of other runs, for which it waits
  // until each has shown itself alive or dead.
  void finish(const std::stop_token& stop);

 private:
  void beat();
  void show_holdings();
  void take_snapshot();
  void tidy();
  void tidy_patiently();
  void mark_partitions();
  void settle_others(const std::stop_token& stop);
  void in_background(void (Caretaker::*duty)());

  const Plan& plan_;
  Run& run_;
  Coordinator& coordinator_;
  SharedProgress& progress_;
  std::vector<Staged> staged_;
  const std::uint64_t seeks_;
  bool drained_ = false;
  std::map<const Plan::Node*, Quarantine> quarantines_;  // By sink, if there is a shuffle.
  std::stop_source ending_;                              // The next attempt waits for our threads.
  Clock::time_point next_showing_;
  std::optional<Periodic> heartbeat_;
  std::optional<Periodic> showing_;
  std::optional<Periodic> compacting_;
  std::optional<Periodic> tidying_;
  std::optional<Periodic> marking_;
};

}  // namespace outfall
