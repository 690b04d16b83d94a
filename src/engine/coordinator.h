#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "ledger/entry.h"
#include "outfall/bolt.h"

namespace outfall {

// Tuples that have gone into one hop of a shuffle, and come out of it.
struct Traffic {
  std::int64_t sent = 0;
  std::int64_t received = 0;

  void operator+=(const Traffic& more) { sent += more.sent, received += more.received; }
};

// What one task, or all of them, did in a batch.
struct BatchReport {
  std::vector<Range> ranges;
  std::vector<std::function<std::vector<Output>()>> stagers;
  std::map<std::string, Passage> passages;  // By sink.
  std::map<std::size_t, Traffic> traffic;   // By hop.
  std::uint64_t records = 0;
  std::uint64_t rejected = 0;
  std::string first_reject;
  std::map<std::string, std::uint64_t, std::less<>> counts;

  void merge(BatchReport&& other);
};

// Unwinds a task whose attempt has already failed for another reason.
struct Cancelled : std::exception {};

// The meeting point of one attempt's threads: when batches end, what they did, and the first failure.
// One batch is being committed while the next one flows. Safe on any thread.
class Coordinator {
 public:
  Coordinator(Duration commit_every, std::size_t spout_tasks, std::uint64_t first_batch)
      : commit_every_(commit_every),
        reading_spouts_(spout_tasks),
        open_batch_(first_batch),
        first_uncommitted_(first_batch) {}

  // For tasks.
  void note_activity();
  // Does nothing if that batch is already ending.
  void request_commit(std::uint64_t batch, Duration delay);
  void spout_done();
  // Calls `wake` at about that time, on a thread that must not be kept waiting.
  void wake_at(Clock::time_point time, std::function<void()> wake);
  void report(BatchReport report);
  // The boundary that ends `batch`, once it has been called.
  [[nodiscard]] std::optional<Boundary> boundary_of(std::uint64_t batch) const;
  [[nodiscard]] std::uint64_t first_uncommitted() const { return first_uncommitted_; }
  // Changes whenever a boundary is called, a batch is committed or the attempt fails.
  [[nodiscard]] std::uint64_t news() const { return news_; }
  void wait_for_news(std::uint64_t known, Duration longest);

  // For a topology with a shuffle, whose spout is the last to end.
  [[nodiscard]] bool only_one_spout_reads() const { return reading_spouts_ == 1; }
  // Ends the open batch, and returns its id. It is the last for the bolts that feed the next hop.
  std::uint64_t close_hop();
  [[nodiscard]] bool is_closed(std::size_t hop, std::uint64_t batch) const;
  // Has the other spouts stop reading, and the shuffle's end soon.
  void wind_down();
  [[nodiscard]] bool winding_down() const { return winding_down_; }

  // For the thread that commits. Both throw the attempt's failure.
  [[nodiscard]] Boundary call_next_boundary();
  // Empty if the time runs out first.
  [[nodiscard]] std::optional<BatchReport> gather(std::size_t tasks, std::optional<Duration> time_limit);
  void mark_committed();

  // Ends batches up to a fifth sooner, at random, so that many workers do not keep committing together.
  void jitter(bool on) { jitters_ = on; }

  // For the thread that keeps time. Returns after `fail`.
  void run_timers();

  // Makes the next boundary the last.
  void stop();
  // The same, and then the attempt fails with that message.
  void halt(std::string_view message);
  // Only the first failure counts.
  void fail(std::exception_ptr error);
  [[nodiscard]] bool failed() const { return failed_; }
  void throw_if_failed_or_halted() const;

 private:
  static constexpr Clock::time_point never = Clock::time_point::max();
  void announce();

  const Duration commit_every_;
  mutable std::mutex mutex_;
  std::condition_variable for_committer_;
  std::condition_variable for_spouts_;
  std::condition_variable for_timers_;

  Clock::time_point scheduled_ = never;
  Clock::time_point requested_ = never;
  std::atomic<std::size_t> reading_spouts_;
  std::vector<std::uint64_t> last_batches_;  // By hop, of those that are closed.
  std::atomic<bool> winding_down_ = false;
  bool stopping_ = false;
  std::string halt_message_;
  std::multimap<Clock::time_point, std::function<void()>> timers_;

  Boundary boundary_;
  BatchReport gathered_;
  std::size_t reports_ = 0;
  std::exception_ptr error_;

  std::atomic<std::uint64_t> open_batch_;
  std::atomic<std::uint64_t> first_uncommitted_;
  std::atomic<std::uint64_t> news_ = 0;
  std::atomic<bool> jitters_ = false;
  std::atomic<bool> failed_ = false;
};

}  // namespace outfall
