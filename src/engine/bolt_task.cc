#include "engine/bolt_task.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {

namespace {

constexpr auto never = Clock::time_point::max();
constexpr std::size_t largest_state = 16 << 20;

}  // namespace

BoltTask::BoltTask(TaskCore& core)
    : batch_(core.batch()),
      // A sink has neither state nor ticks, and must go on closing its files.
      moves_(core.node().packer != nullptr && core.node().op->destination() == nullptr),
      held_(!moves_),
      meters_input_(core.node().packer == nullptr &&
                    std::ranges::any_of(core.node().inputs, [&](const Plan::Edge& edge) {
                      return edge.from->info.component != core.info().component;
                    })) {
  core_ = &core;
}

void BoltTask::start() {
  std::unique_lock lock(mutex_);
  schedule(lock, false);
}

void BoltTask::deliver(std::uint64_t batch, BlockPtr block, bool chained) {
  const Stage& stage = core_->stage();
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[batch];
  if (lane.bytes > inbox_memory()) {
    const Activity::Scope scope(Doing::held_up);
    const Blocking blocking;
    room_.wait(lock, [&] { return lane.bytes <= inbox_memory() / 2 || stage.coordinator.failed(); });
  }
  if (stage.coordinator.failed()) throw Cancelled();
  lane.bytes += block->footprint();
  lane.blocks.push_back(std::move(block));
  schedule(lock, chained);
}

void BoltTask::deliver(const Boundary& boundary) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[boundary.batch];
  lane.boundary = boundary;
  if (++lane.boundaries == senders_) schedule(lock, false);
}

void BoltTask::hold(std::uint64_t batch, bool held) {
  if (!moves_) return;
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[batch];
  lane.gained = lane.gained || held;
  lane.lost = !held;
  schedule(lock, false);
}

void BoltTask::cancel() {
  const std::lock_guard lock(mutex_);
  room_.notify_all();
}

void BoltTask::schedule(std::unique_lock<std::mutex>& lock, bool on_this_thread) {
  if (std::exchange(scheduled_, true)) return;
  lock.unlock();
  if (on_this_thread) return drain();
  core_->stage().pool.post([this] { drain(); });
}

void BoltTask::drain() try {
  constexpr int steps_per_turn = 16;
  const Activity::Scope scope(&core_->meter().activity,
                              core_->node().parses ? Doing::parsing : Doing::working);
  if (!bolt_ && held_ && !core_->stage().coordinator.failed()) bolt_ = core_->node().op->make_task(*this);
  std::unique_lock lock(mutex_);
  for (int steps = 0; steps < steps_per_turn; ++steps) {
    if (core_->stage().coordinator.failed()) return;
    if (!step(lock)) {
      scheduled_ = false;
      return;
    }
  }
  // Others get their turn.
  core_->stage().pool.post([this] { drain(); });
} catch (...) {
  core_->fail_attempt();
}

bool BoltTask::step(std::unique_lock<std::mutex>& lock) {
  Lane& lane = lanes_[batch_];
  const bool gained = std::exchange(lane.gained, false);
  const bool woken = std::exchange(woken_, false) || gained;
  const bool rang = std::exchange(timer_rang_, false);
  const bool has_input = !lane.blocks.empty();
  const bool complete = !has_input && lane.boundaries == senders_;
  lock.unlock();

  note_unready(false);
  if (gained) take_over();
  if (has_input) resting_ = false;
  if (rang && Clock::now() >= flush_by_) send_output();
  bool acted = true;
  if (!ended_ && is_awake() && (woken || (rang && Clock::now() >= next_wake_))) {
    next_wake_ = never;
    stirred_ = true;
    static_cast<void>(core_->take_tally());
    bolt_->wake();
    core_->flush();
    // What it emits of its own accord needs a commit as much as what a spout does.
    if (core_->take_tally().tuples > 0) core_->stage().coordinator.note_activity();
  } else if (has_input && bolt_->ready_for_input()) {
    lock.lock();
    input_ = std::move(lane.blocks.front());
    lane.blocks.pop_front();
    lane.bytes -= input_->footprint();
    if (lane.bytes <= inbox_memory() / 2) room_.notify_all();
    lock.unlock();
    if (meters_input_) core_->meter().records += input_->size();
    stirred_ = true;
    bolt_->execute(*input_);
    busy_ = input_->full();
    input_.reset();
    unflushed_ = true;
  } else if (complete && (!is_awake() || bolt_->ready_to_finish())) {
    finish_batch(lane.boundary);
    if (lane.lost) held_ = false;
    core_->end_batch(lane.boundary);
    ended_ = lane.boundary.cause == Boundary::Cause::last;
    lock.lock();
    lanes_.erase(batch_++);
    return true;
  } else if (unflushed_ && (!busy_ || core_->node().streams.empty())) {
    send_output();
  } else {
    acted = false;
    note_unready(has_input || complete);
  }
  if (unflushed_ && busy_ && flush_by_ == never && !core_->node().streams.empty()) {
    flush_by_ = Clock::now() + longest_linger;
    set_timer(flush_by_);
  }
  lock.lock();
  // Anything may have come while the lock was released.
  return acted || woken_ || lane.gained || timer_rang_ || has_input != !lane.blocks.empty() ||
         complete != (lane.blocks.empty() && lane.boundaries == senders_);
}

// A bolt is kept through a rebalance, unless another worker has moved its state on.
void BoltTask::take_over() {
  if (turn_ && core_->stage().run.own_position(state_name("turn")).value_or(Position()).offset > *turn_)
    bolt_.reset();
  if (!bolt_) bolt_ = core_->node().op->make_task(*this);
  held_ = true;
}

void BoltTask::finish_batch(Boundary boundary) {
  const std::optional<std::size_t>& hop = core_->node().rests_after_hops;
  const bool rests = hop && core_->stage().coordinator.is_closed(*hop, boundary.batch);
  if (rests) boundary.cause = Boundary::Cause::last;
  if (is_awake()) {
    bolt_->finish_batch(boundary);
    // So that no work on an outdated state is committed, even if it leaves that state as it was.
    std::vector<Range>& ranges = core_->report().ranges;
    if (turn_ && (stirred_ || !ranges.empty() || core_->node().op->follows_batches())) {
      const auto from = *turn_ == 0 ? std::nullopt : std::optional(Position{*turn_});
      ranges.push_back({"", state_name("turn"), from, {++*turn_}});
    }
  }
  stirred_ = false;
  resting_ = rests;
}

void BoltTask::send_output() {
  core_->flush();
  unflushed_ = false;
  flush_by_ = never;
}

void BoltTask::note_unready(bool unready) {
  if (std::exchange(unready_, unready) != unready)
    core_->meter().activity.add(Doing::waiting, unready ? 1 : -1);
}

Value* BoltTask::emit(const Tuple& anchor, std::size_t stream) {
  Block& block = output(stream);
  block.hold(input_);
  return block.add(anchor.origin());
}

void BoltTask::wake_soon() {
  std::unique_lock lock(mutex_);
  woken_ = true;
  schedule(lock, false);
}

void BoltTask::wake_at(Clock::time_point time) {
  if (time < next_wake_) set_timer(next_wake_ = time);
}

void BoltTask::set_timer(Clock::time_point time) {
  core_->stage().coordinator.wake_at(time, [this] {
    std::unique_lock lock(mutex_);
    timer_rang_ = true;
    schedule(lock, false);
  });
}

// A state is a split of the ledger's own source, so a commit from an outdated one is refused like any other.
std::string BoltTask::state_name(std::string_view kind) const {
  return fmt::format("{} {}/{}/{}", kind, info().component, info().count, info().index);
}

std::optional<std::string> BoltTask::saved_state() {
  core_->stage().run.ledger().look([&](const LedgerState& ledger) {
    state_ = ledger.position("", state_name());
    if (moves_) turn_ = ledger.position("", state_name("turn")).value_or(Position()).offset;
    if (state_) return;
    const Positions& own = ledger.own_positions();
    const std::string prefix = fmt::format("state {}/", info().component);
    const auto other = own.lower_bound(prefix);
    if (other == own.end() || !other->first.starts_with(prefix)) return;
    if (const std::string tasks = split(other->first, '/')[1]; tasks != std::to_string(info().count)) {
      fail(Error::Kind::failed, "'{}' saved its state with parallelism {}, and must keep that",
           info().component, tasks);
    }
  });
  return state_ ? std::optional(state_->detail) : std::nullopt;
}

void BoltTask::save_state(std::string state) {
  if (state.size() > largest_state) {
    fail(Error::Kind::failed, "a task of '{}' has {} of state, and the limit is {}", info().component,
         show_size(state.size()), show_size(largest_state));
  }
  if (state_ && state_->detail == state) return;
  const Position to{state_ ? state_->offset + 1 : 1, std::move(state)};
  core_->report().ranges.push_back({"", state_name(), std::exchange(state_, to), to});
}

std::int64_t BoltTask::completed_until_ms() {
  return core_->stage().run.ledger().look([&](const LedgerState& ledger) {
    const auto clock = ledger.clocks.find(info().component);
    return clock == ledger.clocks.end() ? INT64_MIN : clock->second.completed_until_ms;
  });
}

void BoltTask::stage(std::function<std::vector<Output>()> make_durable) {
  core_->report().stagers.emplace_back([make_durable = std::move(make_durable), sink = info().component] {
    std::vector<Output> outputs = make_durable();
    for (Output& output : outputs) output.sink = sink;
    return outputs;
  });
}

}  // namespace outfall
