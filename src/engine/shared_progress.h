#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/activity.h"
#include "outfall/progress.h"
#include "outfall/sink.h"
#include "outfall/spout.h"

namespace outfall {

class Run;

// Of a second's or a transaction's rejects; the dead letters have them all.
inline constexpr int rejects_shown_at_once = 5;

// The live figures of one component, with its parser, combiner or journal.
struct Meter {
  Activity activity;
  std::atomic<std::uint64_t> records = 0;  // Read by a spout, or taken by a bolt; replays count again.
  std::atomic<std::uint64_t> rejects = 0;  // Likewise.
};

// What has happened lately, for those who watch.
struct Vitals {
  // Attempts that an outage has ended, one soon after the other, with no commit between them.
  struct Outage {
    Clock::time_point first;
    Clock::time_point last;
    Clock::duration last_gap{};
    int failures = 0;
    std::string message;
  };
  struct File {
    std::int64_t time_ms = 0;
    Output output;
  };
  struct Reject {
    std::int64_t time_ms = 0;
    std::string component;
    std::string reason;
    std::string place;
    std::string record;  // Its beginning, without secrets.
  };

  std::optional<Clock::time_point> committing_since;  // From the call of a boundary until all is published.
  Clock::time_point ledger_answered = Clock::now();
  std::int64_t last_commit_ms = 0;
  std::uint64_t restarts = 0;
  std::uint64_t records_dropped = 0;  // Read, and then to be read again after a restart.
  Outage outage;
  bool ended = false;
  std::string failure;  // What ended the run.
  // Newest first.
  std::deque<File> files;
  std::deque<Reject> rejects;
};

// The process's Progress and Vitals, shared by its threads.
class SharedProgress {
 public:
  // Offers the positions of a run for as long as it lives.
  class Following {
   public:
    Following(SharedProgress& progress, Run& run);
    ~Following();
    Following(const Following&) = delete;

   private:
    SharedProgress& progress_;
  };

  template <class Change>
  void change(Change&& change) {
    const std::lock_guard lock(mutex_);
    change(progress_);
  }
  [[nodiscard]] Progress get() const;
  [[nodiscard]] Vitals vitals() const;
  // It stays in place.
  [[nodiscard]] Meter& meter(const std::string& component);
  // Of the thread that commits.
  [[nodiscard]] Activity& committer() { return committer_; }
  // The ledger's. Empty between attempts.
  [[nodiscard]] PositionWalk positions(std::string_view spout) const;

  void note_boundary();
  void note_batch_done();
  void note_commit();
  void note_file(const Output& output);
  void note_reject(const Tuple& tuple, std::string_view component, std::string_view reason);
  void note_heartbeat();
  // `outage` is empty if the attempt was only overtaken.
  void note_restart(std::string_view outage);
  // `failure` is empty if it ended well.
  void note_end(std::string_view failure);

 private:
  mutable std::mutex mutex_;
  Progress progress_;
  Vitals vitals_;
  std::map<std::string, Meter> meters_;
  Activity committer_;
  mutable std::mutex run_mutex_;  // Apart, since copying positions may take long.
  Run* run_ = nullptr;
};

}  // namespace outfall
