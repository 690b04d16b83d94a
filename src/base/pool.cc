#include "base/pool.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <optional>
#include <utility>

#include "base/activity.h"
#include "outfall/task.h"

namespace outfall {
namespace {

thread_local Pool* current_pool = nullptr;
thread_local int blocking_depth = 0;
thread_local std::optional<Activity::Scope> blocked;

}  // namespace

Pool::~Pool() {
  wait_idle();
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  work_arrived_.notify_all();
  jobs_waiting_.notify_one();
  for (std::thread& thread : threads_) thread.join();
  if (watcher_.joinable()) watcher_.join();
}

void Pool::post(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  find_thread();
}

void Pool::wait_idle() {
  std::unique_lock lock(mutex_);
  went_idle_.wait(lock, [&] { return jobs_.empty() && busy_ == 0; });
}

void Pool::find_thread() {
  const int startable = std::min(static_cast<int>(jobs_.size()), width_ + extra_ - running_);
  if (startable < static_cast<int>(jobs_.size()) && most_threads_ > width_ &&
      !std::exchange(watching_, true)) {
    if (!watcher_.joinable()) watcher_ = std::thread([this] { watch(); });
    jobs_waiting_.notify_one();
  }
  if (startable <= 0) return;
  const int threads = static_cast<int>(threads_.size());
  if (threads - busy_ < startable && threads < most_threads_) threads_.emplace_back([this] { work(); });
  work_arrived_.notify_one();
}

// A user's bolt may sleep or wait without saying so. It shows as jobs that wait while no core is in use.
void Pool::watch() {
  constexpr std::chrono::milliseconds patience{5};
  constexpr int rounds_for_a_busy_job = 20;
  std::unique_lock lock(mutex_);
  for (int stalled = 0; !closing_;) {
    if (jobs_.empty()) {
      watching_ = false;
      jobs_waiting_.wait(lock, [&] { return closing_ || watching_; });
      continue;
    }
    const std::uint64_t started = started_;
    const std::clock_t used = std::clock();
    jobs_waiting_.wait_for(lock, patience, [&] { return closing_; });
    const bool cores_idle = (std::clock() - used) * 1000 / CLOCKS_PER_SEC < patience.count() / 2;
    stalled = started_ == started ? stalled + 1 : 0;
    if (jobs_.empty() || stalled < (cores_idle ? 1 : rounds_for_a_busy_job)) continue;
    stalled = 0;
    extra_ = std::max(extra_, running_ - width_) + 1;
    find_thread();
  }
}

void Pool::work() {
  current_pool = this;
  std::unique_lock lock(mutex_);
  for (;;) {
    work_arrived_.wait(lock, [&] { return closing_ || (!jobs_.empty() && running_ < width_ + extra_); });
    if (closing_) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++started_;
    ++running_;
    ++busy_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --running_;
    if (jobs_.empty()) extra_ = std::clamp(running_ + 1 - width_, 0, extra_);
    if (--busy_ == 0) went_idle_.notify_all();
  }
}

Blocking::Blocking() {
  if (blocking_depth++ > 0) return;
  if (const Doing doing = Activity::current_doing(); doing == Doing::working || doing == Doing::parsing)
    blocked.emplace(Doing::waiting);
  if (current_pool == nullptr) return;
  const std::lock_guard lock(current_pool->mutex_);
  --current_pool->running_;
  current_pool->find_thread();
}

Blocking::~Blocking() {
  if (--blocking_depth > 0) return;
  blocked.reset();
  if (current_pool == nullptr) return;
  const std::lock_guard lock(current_pool->mutex_);
  ++current_pool->running_;
}

void for_each_index(std::size_t count, int width, const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count && !failed; index = next++) job(index);
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min<std::size_t>(count, width); ++i) helpers.emplace_back(work);
    work();
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace outfall
