#include "engine/coordinator.h"

#include <algorithm>
#include <utility>

#include "base/times.h"
#include "outfall/error.h"

namespace outfall {
namespace {

// Before glibc 2.30 a wait is converted to the system's clock, where the latest time would overflow.
Clock::time_point waitable(Clock::time_point time) {
  return std::min(time, Clock::time_point(Clock::duration::max() / 2));
}

void keep_latest(std::map<std::string, std::int64_t>& times, std::map<std::string, std::int64_t> more) {
  times.merge(more);
  for (const auto& [key, time_ms] : more) times[key] = std::max(times[key], time_ms);
}

}  // namespace

void BatchReport::merge(BatchReport&& other) {
  std::ranges::move(other.ranges, std::back_inserter(ranges));
  std::ranges::move(other.stagers, std::back_inserter(stagers));
  for (auto& [sink, passage] : other.passages) {
    keep_latest(passages[sink].splits, std::move(passage.splits));
    keep_latest(passages[sink].partitions, std::move(passage.partitions));
  }
  for (const auto& [hop, more] : other.traffic) traffic[hop] += more;
  records += other.records;
  rejected += other.rejected;
  if (first_reject.empty()) first_reject = std::move(other.first_reject);
  for (const auto& [what, amount] : other.counts) counts[what] += amount;
}

// The clock starts with a batch's first record, so silence makes no commits and no empty files.
void Coordinator::note_activity() {
  const std::lock_guard lock(mutex_);
  if (scheduled_ != never) return;
  const Duration sooner = jitters_ ? random_duration(commit_every_ / 5) : Duration();
  scheduled_ = Clock::now() + commit_every_ - sooner;
  for_committer_.notify_one();
}

void Coordinator::request_commit(std::uint64_t batch, Duration delay) {
  const std::lock_guard lock(mutex_);
  if (const auto time = Clock::now() + delay; batch == open_batch_ && time < requested_) {
    requested_ = time;
    for_committer_.notify_one();
  }
}

void Coordinator::spout_done() {
  const std::lock_guard lock(mutex_);
  --reading_spouts_;
  for_committer_.notify_one();
}

std::uint64_t Coordinator::close_hop() {
  const std::lock_guard lock(mutex_);
  requested_ = Clock::now();
  for_committer_.notify_one();
  return last_batches_.emplace_back(open_batch_);
}

bool Coordinator::is_closed(std::size_t hop, std::uint64_t batch) const {
  const std::lock_guard lock(mutex_);
  return hop < last_batches_.size() && batch >= last_batches_[hop];
}

void Coordinator::wind_down() {
  constexpr Duration longest_wind_down = std::chrono::seconds(10);
  winding_down_ = true;
  wake_at(Clock::now() + longest_wind_down, [this] { stop(); });
}

void Coordinator::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for_committer_.notify_one();
}

void Coordinator::halt(std::string_view message) {
  if (const std::lock_guard lock(mutex_); halt_message_.empty()) halt_message_ = message;
  stop();
}

void Coordinator::wake_at(Clock::time_point time, std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  const auto timer = timers_.emplace(time, std::move(wake));
  if (timer == timers_.begin()) for_timers_.notify_one();
}

void Coordinator::run_timers() {
  std::unique_lock lock(mutex_);
  while (!failed_) {
    const Clock::time_point next = timers_.empty() ? never : timers_.begin()->first;
    if (Clock::now() < next) {
      for_timers_.wait_until(lock, waitable(next));
      continue;
    }
    const auto timer = timers_.extract(timers_.begin());
    lock.unlock();
    timer.mapped()();
    lock.lock();
  }
}

void Coordinator::report(BatchReport report) {
  const std::lock_guard lock(mutex_);
  gathered_.merge(std::move(report));
  ++reports_;
  for_committer_.notify_one();
}

std::optional<Boundary> Coordinator::boundary_of(std::uint64_t batch) const {
  if (open_batch_ <= batch) return {};
  const std::lock_guard lock(mutex_);
  return boundary_;
}

void Coordinator::wait_for_news(std::uint64_t known, Duration longest) {
  std::unique_lock lock(mutex_);
  for_spouts_.wait_for(lock, longest, [&] { return news_ != known; });
}

void Coordinator::announce() {
  ++news_;
  for_spouts_.notify_all();
}

Boundary Coordinator::call_next_boundary() {
  std::unique_lock lock(mutex_);
  const auto ending = [&] { return stopping_ || reading_spouts_ == 0; };
  while (!error_ && !ending() && Clock::now() < std::min(scheduled_, requested_)) {
    for_committer_.wait_until(lock, waitable(std::min(scheduled_, requested_)));
  }
  if (error_) std::rethrow_exception(error_);

  boundary_ = {open_batch_, ending() ? Boundary::Cause::last : Boundary::Cause::requested};
  if (!ending() && Clock::now() >= scheduled_) {
    boundary_.cause = Boundary::Cause::scheduled;
    scheduled_ = never;
  }
  requested_ = never;
  ++open_batch_;
  announce();
  return boundary_;
}

std::optional<BatchReport> Coordinator::gather(std::size_t tasks, std::optional<Duration> time_limit) {
  std::unique_lock lock(mutex_);
  const Clock::time_point deadline = time_limit ? Clock::now() + *time_limit : never;
  if (!for_committer_.wait_until(lock, waitable(deadline), [&] { return error_ || reports_ == tasks; }))
    return {};
  if (error_) std::rethrow_exception(error_);
  reports_ = 0;
  return std::exchange(gathered_, BatchReport());
}

void Coordinator::mark_committed() {
  const std::lock_guard lock(mutex_);
  ++first_uncommitted_;
  announce();
}

void Coordinator::fail(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!error_) error_ = std::move(error);
  failed_ = true;
  announce();
  for_committer_.notify_one();
  for_timers_.notify_one();
}

void Coordinator::throw_if_failed_or_halted() const {
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  if (!halt_message_.empty()) throw Error(Error::Kind::failed, halt_message_);
}

}  // namespace outfall
