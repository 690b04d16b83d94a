#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace outfall {

// False if it was told to stop.
inline bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

// Calls a job on a thread of its own, after `first` and then with a pause between calls, until destroyed.
class Periodic {
 public:
  // The job must not throw.
  Periodic(std::chrono::milliseconds first, std::chrono::milliseconds pause, std::function<void()> job)
      : thread_([first, pause, job = std::move(job)](const std::stop_token& stop) {
          for (auto wait = first; sleep_unless_stopped(wait, stop); wait = pause) job();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace outfall
