#include "monitor/sampler.h"

#include <algorithm>

#include "base/times.h"

namespace outfall::monitor {
namespace {

// No divisor of the usual timers, so that samples do not fall in step with them.
constexpr Duration sample_every{19};
constexpr std::size_t recent_seconds = 5;

std::vector<const Meter*> meters_of(SharedProgress& live, const std::vector<Component>& components) {
  std::vector<const Meter*> meters;
  meters.reserve(components.size());
  for (const Component& component : components) meters.push_back(&live.meter(component.name));
  return meters;
}

double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

void add_sample(const Activity& activity, double seconds, Usage& usage) {
  for (std::size_t kind = 0; kind < kinds_of_doing; ++kind)
    usage.seconds.amounts[kind] += seconds * activity.count(static_cast<Doing>(kind));
}

Usage with_rates(Usage usage, const Usage& before, double seconds) {
  usage.rate = static_cast<double>(usage.records - before.records) / seconds;
  for (std::size_t kind = 0; kind < kinds_of_doing; ++kind)
    usage.threads.amounts[kind] = (usage.seconds.amounts[kind] - before.seconds.amounts[kind]) / seconds;
  return usage;
}

}  // namespace

Sampler::Sampler(SharedProgress& live, const std::vector<Component>& components)
    : live_(live),
      meters_(meters_of(live, components)),
      latest_{.time = Clock::now(), .components = std::vector<Usage>(components.size())},
      marks_{latest_},
      thread_(sample_every, sample_every, [this] { sample(); }) {}

void Sampler::sample() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  const double seconds = seconds_between(std::exchange(latest_.time, now), now);
  for (std::size_t i = 0; i < meters_.size(); ++i) {
    add_sample(meters_[i]->activity, seconds, latest_.components[i]);
    latest_.components[i].records = meters_[i]->records;
  }
  add_sample(live_.committer(), seconds, latest_.committer);
  if (seconds_between(marks_.back().time, now) >= 1) mark_second();
}

void Sampler::mark_second() {
  const Progress progress = live_.get();
  latest_.records_read = progress.records_read;
  latest_.bytes_read = progress.bytes_read;
  marks_.push_back(latest_);
  if (marks_.size() > recent_seconds + 1) marks_.pop_front();
  const Mark& oldest = marks_.front();
  rates_.push_back({now_ms(), static_cast<double>(latest_.records_read - oldest.records_read) /
                                  seconds_between(oldest.time, latest_.time)});
  while (rates_.front().time_ms < rates_.back().time_ms - history_length.count()) rates_.pop_front();
}

void Sampler::fill(Snapshot& snapshot) const {
  const std::lock_guard lock(mutex_);
  const Mark& oldest = marks_.front();
  const double seconds = std::max(seconds_between(oldest.time, latest_.time), 1.0);
  for (std::size_t i = 0; i < meters_.size(); ++i) {
    Component& component = snapshot.components[i];
    component.usage = with_rates(latest_.components[i], oldest.components[i], seconds);
    component.usage.records = meters_[i]->records;
    component.retries = meters_[i]->activity.retries();
    component.rejects = meters_[i]->rejects;
  }
  snapshot.committer = with_rates(latest_.committer, oldest.committer, seconds);
  snapshot.byte_rate = static_cast<double>(marks_.back().bytes_read - oldest.bytes_read) /
                       std::max(seconds_between(oldest.time, marks_.back().time), 1.0);
  snapshot.rates = rates_;
}

}  // namespace outfall::monitor
