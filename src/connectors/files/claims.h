#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/periodic.h"
#include "redis/client.h"

namespace outfall::files {

// This process's leases on files, in Redis. They only keep workers from doing the same work: the ledger
// decides what lands. So without an answer from Redis, every file counts as ours. Safe on any thread.
class Claims {
 public:
  // Only workers with the same `scope` see each other's claims.
  Claims(redis::Server server, const std::string& scope);

  // For each split, whether it is now ours, or was already. Never waits for an owner.
  [[nodiscard]] std::vector<bool> take(const std::vector<std::string>& splits);
  // Redis is told within a moment, or by `flush`.
  void release(const std::string& split);
  void flush();
  // Leases are renewed only while this is called now and then, so that a worker that is stuck loses its
  // files.
  void note_activity() { active_at_ = Clock::now(); }

 private:
  void tend();
  // The script's answer for each split, or none.
  std::vector<redis::Reply> run(const char* script, const std::vector<std::string>& splits);

  const std::string prefix_;
  const std::string owner_;
  std::atomic<Clock::time_point> active_at_ = Clock::now();
  Clock::time_point renew_at_;

  std::mutex redis_mutex_;  // Taken first, so that Redis hears of changes in their order.
  redis::Client redis_;
  Clock::time_point retry_at_;
  bool in_outage_ = false;

  std::mutex mutex_;
  std::unordered_set<std::string> held_;
  std::unordered_set<std::string> released_;

  Periodic tending_;
};

// Warns if Redis cannot be reached, since workers can do without. An Error if it refuses what claims need.
void check_claims(const redis::Server& server);

}  // namespace outfall::files
