#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace outfall {

// Runs jobs in order of arrival, `width` at a time, on threads that it starts when it needs them. A job
// inside a `Blocking` scope does not count, nor one that keeps the others waiting for long, as long as there
// are at most `most_threads` in all.
class Pool {
 public:
  Pool(int width, int most_threads) : width_(width), most_threads_(most_threads) {}
  explicit Pool(int width) : Pool(width, width) {}
  // Runs the jobs that are left.
  ~Pool();

  // The job must not throw.
  void post(std::function<void()> job);
  // Returns once no job is queued or running.
  void wait_idle();

 private:
  friend class Blocking;
  void work();
  void find_thread();
  void watch();

  const int width_;
  const int most_threads_;
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable went_idle_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  std::thread watcher_;
  std::condition_variable jobs_waiting_;
  bool watching_ = false;
  std::uint64_t started_ = 0;
  int extra_ = 0;    // Width that is lent while jobs are stuck.
  int running_ = 0;  // Jobs that hold a core.
  int busy_ = 0;     // Those, and the blocked ones.
  bool closing_ = false;
};

// Calls `job` with each index below `count`, on up to `width` threads. Rethrows the first exception.
void for_each_index(std::size_t count, int width, const std::function<void(std::size_t)>& job);

}  // namespace outfall
