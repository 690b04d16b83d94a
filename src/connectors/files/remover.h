#pragma once

#include <deque>
#include <unordered_map>

#include "connectors/files/errand.h"
#include "connectors/files/job.h"

namespace outfall::files {

// One task's files that are to be deleted or moved, from their last line until they are gone.
class Remover {
 public:
  struct Removal {
    Job job;
    Position end;
    bool gone = false;  // If neither this nor `fault`, the file has changed.
    std::optional<Error> fault;
  };

  explicit Remover(const Options& options) : options_(options), errand_(options.is_remote()) {}

  // It is taken away once `end` is committed.
  void add(Job job, Position end);
  void committed(const std::string& split, const Position& position);
  // Takes away those that are due, and waits at most so long for a remote store.
  void work(Duration patience);
  // Those that were dealt with since the last call.
  [[nodiscard]] std::vector<Removal> take_results() { return std::exchange(results_, {}); }
  void forget_all();

 private:
  const Options& options_;
  std::unordered_map<std::string, Removal> uncommitted_;
  std::deque<Removal> due_;
  std::vector<Removal> results_;
  Clock::time_point retry_at_;
  // The errand's own, while it is pending.
  std::deque<Removal> under_way_;
  std::size_t tried_ = 0;
  Errand errand_;
};

}  // namespace outfall::files
