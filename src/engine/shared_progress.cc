#include "engine/shared_progress.h"

#include <fmt/core.h>

#include "base/times.h"
#include "ledger/run.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr std::size_t most_recent = 20;
constexpr std::size_t longest_excerpt = 500;
// Longer than the time-outs of the clients, by which an attempt fails if a server hangs.
constexpr std::chrono::minutes longest_outage_gap{3};

template <class Event>
void remember(std::deque<Event>& events, Event event) {
  events.push_front(std::move(event));
  if (events.size() > most_recent) events.pop_back();
}

// Secrets go first, since half of one would not be recognised.
std::string excerpt(std::string_view text) {
  const std::string whole = log::redact(text);
  return whole.size() > longest_excerpt ? whole.substr(0, longest_excerpt) + "…" : whole;
}

}  // namespace

SharedProgress::Following::Following(SharedProgress& progress, Run& run) : progress_(progress) {
  progress_.note_heartbeat();
  const std::lock_guard lock(progress_.run_mutex_);
  progress_.run_ = &run;
}

SharedProgress::Following::~Following() {
  const std::lock_guard lock(progress_.run_mutex_);
  progress_.run_ = nullptr;
}

Progress SharedProgress::get() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

Vitals SharedProgress::vitals() const {
  const std::lock_guard lock(mutex_);
  return vitals_;
}

Meter& SharedProgress::meter(const std::string& component) {
  const std::lock_guard lock(mutex_);
  return meters_[component];
}

PositionWalk SharedProgress::positions(std::string_view spout) const {
  const std::lock_guard lock(run_mutex_);
  if (run_ == nullptr) return {};
  return run_->ledger().look([&](const LedgerState& state) { return state.walk(spout); });
}

void SharedProgress::note_boundary() {
  const std::lock_guard lock(mutex_);
  vitals_.committing_since = Clock::now();
}

void SharedProgress::note_batch_done() {
  const std::lock_guard lock(mutex_);
  vitals_.committing_since.reset();
}

void SharedProgress::note_commit() {
  const std::lock_guard lock(mutex_);
  vitals_.last_commit_ms = now_ms();
  vitals_.ledger_answered = Clock::now();
  vitals_.outage = {};
}

void SharedProgress::note_file(const Output& output) {
  const std::lock_guard lock(mutex_);
  remember(vitals_.files, {now_ms(), output});
}

void SharedProgress::note_reject(const Tuple& tuple, std::string_view component, std::string_view reason) {
  Vitals::Reject reject{now_ms(), std::string(component), excerpt(reason)};
  if (const Origin* origin = tuple.origin()) {
    reject.place = excerpt(fmt::format("{} at {}", origin->split->name(), origin->position));
    reject.record = excerpt(origin->bytes);
  }
  if (reject.record.empty()) {
    std::string fields;
    for (std::size_t i = 0; i < tuple.size(); ++i)
      fields += fmt::format("{}={} ", tuple.stream().fields[i], tuple[i].to_string());
    reject.record = excerpt(fields);
  }
  const std::lock_guard lock(mutex_);
  remember(vitals_.rejects, std::move(reject));
}

void SharedProgress::note_heartbeat() {
  const std::lock_guard lock(mutex_);
  vitals_.ledger_answered = Clock::now();
}

void SharedProgress::note_restart(std::string_view outage) {
  const std::lock_guard lock(mutex_);
  ++vitals_.restarts;
  vitals_.committing_since.reset();
  vitals_.records_dropped = progress_.records_read - progress_.records;
  if (outage.empty()) return;
  const Clock::time_point now = Clock::now();
  const Vitals::Outage& known = vitals_.outage;
  const bool goes_on = known.failures > 0 && now - known.last < longest_outage_gap;
  vitals_.outage = goes_on ? Vitals::Outage{known.first, now, now - known.last, known.failures + 1}
                           : Vitals::Outage{now, now, {}, 1};
  vitals_.outage.message = outage;
}

void SharedProgress::note_end(std::string_view failure) {
  const std::lock_guard lock(mutex_);
  vitals_.ended = true;
  vitals_.failure = failure;
}

}  // namespace outfall
