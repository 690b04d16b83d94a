#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "base/periodic.h"
#include "monitor/snapshot.h"

namespace outfall::monitor {

// Looks at what each component's threads are doing some fifty times a second, on a thread of its own.
class Sampler {
 public:
  Sampler(SharedProgress& live, const std::vector<Component>& components);

  // The snapshot has the same components.
  void fill(Snapshot& snapshot) const;

 private:
  // The totals at one moment.
  struct Mark {
    Clock::time_point time;
    std::uint64_t records_read = 0;
    std::uint64_t bytes_read = 0;
    std::vector<Usage> components;
    Usage committer;
  };

  void sample();
  void mark_second();

  SharedProgress& live_;
  const std::vector<const Meter*> meters_;
  mutable std::mutex mutex_;
  Mark latest_;
  std::deque<Mark> marks_;  // One for each of the last few seconds.
  std::deque<RatePoint> rates_;
  Periodic thread_;
};

// How far back the page's charts go.
inline constexpr Duration history_length = std::chrono::minutes(15);

}  // namespace outfall::monitor
