#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "store/interruptible.h"

namespace outfall::hdfs {

// Paces the polling of a server that is usually ready within a millisecond or two.
class Backoff {
 public:
  explicit Backoff(std::chrono::milliseconds patience)
      : deadline_(std::chrono::steady_clock::now() + patience) {}

  // Sleeps a little longer each time. False once the patience is used up, or the thread is interrupted.
  [[nodiscard]] bool wait() {
    if (std::chrono::steady_clock::now() >= deadline_ || Interruptible::interrupted()) return false;
    std::this_thread::sleep_for(pause_);
    pause_ = std::min(pause_ * 3 / 2, longest_pause);
    return true;
  }

 private:
  static constexpr std::chrono::microseconds longest_pause{200'000};

  std::chrono::steady_clock::time_point deadline_;
  std::chrono::microseconds pause_{1000};
};

}  // namespace outfall::hdfs
