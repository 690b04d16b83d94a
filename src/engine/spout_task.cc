#include "engine/spout_task.h"

#include <algorithm>

#include "engine/shuffle/exchange.h"
#include "ledger/crew.h"
#include "ledger/retire.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr Duration shortest_pause{1};
constexpr Duration longest_pause{50};
constexpr std::chrono::microseconds busy_call{500};
// Each takes a kilobyte until it is committed.
constexpr std::size_t most_moving_splits = 10'000;

}  // namespace

SpoutTask::~SpoutTask() {
  thread_.post([this] { spout_.reset(); });
}

void SpoutTask::start(TaskCore& core) {
  core_ = &core;
  splits_ = {};
  thread_.post([this] {
    const Activity::Scope scope(&core_->meter().activity, Doing::working);
    try {
      open_or_rewind();
      read();
    } catch (...) {
      core_->fail_attempt();
    }
  });
}

void SpoutTask::open_or_rewind() {
  if (spout_) return spout_->rewind();
  std::unique_ptr<Spout> spout = core_->node().source->make_task();
  spout->open(*this);
  spout_ = std::move(spout);
}

void SpoutTask::read() {
  Coordinator& coordinator = core_->stage().coordinator;
  Budget& queued = core_->stage().queued;
  std::uint64_t told = core_->batch();
  bool done = false;
  bool last = false;
  Duration pause = shortest_pause;

  for (;;) {
    const std::uint64_t news = coordinator.news();
    for (; told < coordinator.first_uncommitted(); ++told) {
      if (const Positions positions = splits_.take_committed(); !positions.empty())
        spout_->committed(positions);
    }
    if (coordinator.failed() || (last && told == core_->batch())) return;

    // Before any wait for room: the queues may be full of the next batch, which waits for this boundary.
    if (const auto boundary = coordinator.boundary_of(core_->batch())) {
      spout_->vouch();
      send(false);
      core_->report().ranges = splits_.end_batch();
      core_->end_batch(*boundary);
      last = boundary->cause == Boundary::Cause::last;
    } else if (done || last) {
      const Activity::Scope scope(Doing::idle);
      coordinator.wait_for_news(news, std::chrono::hours(1));
    } else if (!queued.has_room()) {
      send(false);
      const Activity::Scope scope(Doing::held_up);
      queued.wait_for_room(longest_pause);
    } else if (const Spout::Next next = read_block(); next == Spout::Next::more) {
      pause = shortest_pause;
    } else if (next == Spout::Next::idle) {
      const Activity::Scope scope(Doing::idle);
      coordinator.wait_for_news(news, pause);
      pause = std::min(2 * pause, longest_pause);
    } else {
      done = true;
      coordinator.spout_done();
    }
  }
}

Spout::Next SpoutTask::read_block() {
  if (core_->stage().coordinator.winding_down() && core_->node().source != core_->stage().plan.exchange)
    return Spout::Next::done;
  const Spout::Next next = spout_->next();
  const Clock::time_point now = Clock::now();
  // A spout that is slow to return, or has nothing more, must not keep tuples waiting for others.
  const bool busy = next == Spout::Next::more && now < std::exchange(last_read_, now) + busy_call &&
                    now < last_sent_ + longest_linger;
  send(busy);
  if (!busy) last_sent_ = now;
  return next;
}

void SpoutTask::send(bool only_full) {
  core_->flush(only_full);
  if (const Outlet::Tally sent = core_->take_tally(); sent.tuples > 0) {
    core_->report().records += sent.tuples;
    core_->meter().records += sent.tuples;
    progress_.change([&](Progress& progress) {
      progress.records_read += sent.tuples;
      progress.bytes_read += sent.bytes;
    });
  }
}

bool SpoutTask::alone() const { return is_alone(core_->stage().run); }

bool SpoutTask::is_read(std::string_view field) const {
  const Reads& wanted = core_->node().wanted;
  return wanted.all || wanted.fields.contains(field);
}

PositionWalk SpoutTask::walk_committed() const {
  return core_->stage().run.ledger().look(
      [&](const LedgerState& state) { return state.walk(info().component); });
}

std::optional<Position> SpoutTask::committed(std::string_view split) const {
  return core_->stage().run.ledger().look(
      [&](const LedgerState& state) { return state.position(info().component, split); });
}

void SpoutTask::pin(const Positions& starts) {
  Entry entry{.kind = Entry::Kind::start};
  for (const auto& [split, position] : starts)
    entry.ranges.push_back({info().component, split, {}, position});
  // If it is refused, another worker has pinned them, and that holds for all.
  static_cast<void>(core_->stage().run.try_append(std::move(entry)));
}

SplitPtr SpoutTask::claim(std::string_view split) {
  if (SplitPtr moved = splits_.find(split)) return moved;
  return std::make_shared<Split>(info().component, std::string(split), committed(split));
}

void SpoutTask::advance(const SplitPtr& split, Position to) {
  if (splits_.moving() == 0) core_->stage().coordinator.note_activity();
  splits_.advance(split, std::move(to));
  if (splits_.moving() >= most_moving_splits) request_commit({});
}

void SpoutTask::report_splits(const std::vector<std::string>& splits) {
  core_->stage().run.hold(info().component, info().index, splits);
}

std::vector<std::string> SpoutTask::meet(std::string_view group, std::string_view word) {
  return meet_crew(core_->stage().run, group, word);
}

void SpoutTask::watch_others(const Clash& clashes) {
  core_->stage().run.ledger().watch(info().component, clashes);
}

void SpoutTask::report_progress(std::uint64_t done, std::uint64_t total) {
  progress_.change([&](Progress& progress) {
    progress.work_done += done - std::exchange(work_done_, done);
    progress.work_total += total - std::exchange(work_total_, total);
  });
}

void SpoutTask::report_failure(std::string_view message) {
  log::warn(message);
  progress_.change([](Progress& progress) { ++progress.failures; });
  core_->stage().run.record_error(message);
}

}  // namespace outfall
