#include "monitor/lag_watch.h"

#include <algorithm>
#include <ctime>

#include "base/periodic.h"
#include "base/times.h"
#include "monitor/sampler.h"
#include "outfall/error.h"
#include "store/interruptible.h"

namespace outfall::monitor {
namespace {

constexpr Duration first_pause{1000};
constexpr Duration usual_pause{5000};
// So that asking takes at most half a percent of a core.
constexpr int pause_per_cpu_time = 200;
// Kafka is sent a fetch for each partition that is behind, at a cost that falls on other threads.
constexpr Duration pause_per_kafka_partition{250};
constexpr std::size_t most_shown_splits = 5;

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

SourceLag LagWatch::latest() const {
  const std::lock_guard lock(mutex_);
  return lag_;
}

void LagWatch::watch(const std::stop_token& stop) {
  const Interruptible interruptible(stop);
  for (Duration pause = first_pause; sleep_unless_stopped(pause, stop) && !live_.vitals().ended;) {
    const Clock::time_point start = Clock::now();
    const std::chrono::nanoseconds used = thread_cpu_time();
    pause = usual_pause;
    try {
      pause = std::max(pause, ask());
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      const bool unreachable = ours != nullptr && ours->kind() == Error::Kind::unavailable;
      const std::lock_guard lock(mutex_);
      lag_ = {.history = std::move(lag_.history),
              .error = error.what(),
              .unreachable_since =
                  unreachable ? std::optional(lag_.unreachable_since.value_or(start)) : std::nullopt};
    }
    pause = std::max(pause, std::chrono::ceil<Duration>((thread_cpu_time() - used) * pause_per_cpu_time));
  }
}

Duration LagWatch::ask() {
  if (PositionWalk positions = live_.positions(spout_.name)) positions_ = std::move(positions);
  if (!positions_) return {};
  const auto uncommitted = static_cast<std::int64_t>(count_uncommitted(live_.get(), live_.vitals()));
  const std::map<std::string, Lag> splits = spout_.source->lag_along(positions_);
  note(splits, uncommitted);
  if (spout_.source->address().type != "kafka") return {};
  const auto behind =
      std::ranges::count_if(splits, [](const auto& split) { return split.second.records > 0; });
  return std::min<Duration>(pause_per_kafka_partition * behind, std::chrono::minutes(1));
}

void LagWatch::note(const std::map<std::string, Lag>& splits, std::int64_t uncommitted) {
  SourceLag lag;
  Lag total;
  for (const auto& split : splits) {
    if (split.second.records == 0) continue;
    total = {total.records + split.second.records, std::max(total.time_ms, split.second.time_ms)};
    auto& worst = lag.worst_splits;
    worst.emplace(std::ranges::find_if(
                      worst, [&](const auto& other) { return other.second.records < split.second.records; }),
                  split);
    if (worst.size() > most_shown_splits) worst.pop_back();
  }
  // No splits mean that the source cannot tell, unless it is an empty folder.
  if (!splits.empty() || spout_.source->address().type == "files") lag.total = total;

  const std::lock_guard lock(mutex_);
  lag.history = std::move(lag_.history);
  const std::int64_t now = now_ms();
  if (lag.total)
    lag.history.push_back({now, total.records, std::max<std::int64_t>(total.records - uncommitted, 0)});
  std::erase_if(lag.history,
                [&](const SourceLag::Point& point) { return point.time_ms < now - history_length.count(); });
  lag_ = std::move(lag);
}

}  // namespace outfall::monitor
