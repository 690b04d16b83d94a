#pragma once

#include <stop_token>
#include <utility>

namespace outfall {

// While one exists, a stop ends its thread's waits for a remote store, with an `unavailable` Error.
class Interruptible {
 public:
  explicit Interruptible(std::stop_token stop) : outer_(std::exchange(current(), std::move(stop))) {}
  ~Interruptible() { current() = std::move(outer_); }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;

  [[nodiscard]] static bool interrupted() { return current().stop_requested(); }

 private:
  static std::stop_token& current() {
    thread_local std::stop_token token;
    return token;
  }

  std::stop_token outer_;
};

}  // namespace outfall
