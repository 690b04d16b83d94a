#pragma once

#include <mutex>
#include <thread>

#include "monitor/snapshot.h"
#include "outfall/topology.h"

namespace outfall::monitor {

// Asks one source for its lag every few seconds, on a thread of its own, so that no request waits for a
// server. A source that is costly to ask, such as a folder of very many files, is asked less often.
class LagWatch {
 public:
  LagWatch(const SpoutSpec& spout, const SharedProgress& live)
      : spout_(spout), live_(live), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

  [[nodiscard]] SourceLag latest() const;

 private:
  void watch(const std::stop_token& stop);
  // Returns the least time to wait before asking again.
  Duration ask();
  void note(const std::map<std::string, Lag>& splits, std::int64_t uncommitted);

  const SpoutSpec& spout_;
  const SharedProgress& live_;
  PositionWalk positions_;  // Kept for while the ledger is out of reach.
  mutable std::mutex mutex_;
  SourceLag lag_;
  std::jthread thread_;
};

}  // namespace outfall::monitor
