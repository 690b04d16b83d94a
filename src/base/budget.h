#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace outfall {

// Bytes in flight between threads. Charging never waits, so the limit is passed by at most one piece for
// each producer; producers wait for room before they make the next.
class Budget {
 public:
  // Gives its bytes back when destroyed. The budget outlives it.
  class Charge {
   public:
    Charge() = default;
    Charge(Budget& budget, std::size_t bytes) : budget_(&budget), bytes_(bytes) { budget.used_ += bytes; }
    Charge(Charge&& other) noexcept { *this = std::move(other); }
    Charge& operator=(Charge&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Charge() {
      if (budget_ != nullptr) budget_->release(bytes_);
    }

   private:
    Budget* budget_ = nullptr;
    std::size_t bytes_ = 0;
  };

  explicit Budget(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] bool has_room() const { return used_ <= limit_; }
  // Waits until half is free, so that a producer wakes for much work and not for each piece.
  void wait_for_room(std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    room_.wait_for(lock, longest, [&] { return used_ <= limit_ / 2; });
  }

 private:
  void release(std::size_t bytes) {
    const std::size_t before = used_.fetch_sub(bytes);
    if (before > limit_ / 2 && before - bytes <= limit_ / 2) {
      const std::lock_guard lock(mutex_);
      room_.notify_all();
    }
  }

  const std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
  std::mutex mutex_;
  std::condition_variable room_;
};

}  // namespace outfall
