#include "engine/bolt_task.h"

namespace outfall {

BoltTask::BoltTask(TaskCore& core) {
  core_ = &core;
  bolt_ = core.node().op->make_task(*this);
}

void BoltTask::deliver(std::uint64_t batch, BlockPtr block, bool chained) {
  const Stage& stage = core_->stage();
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[batch];
  if (lane.bytes > stage.inbox_memory) {
    const Blocking blocking;
    room_.wait(lock, [&] { return lane.bytes <= stage.inbox_memory / 2 || stage.coordinator.failed(); });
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
  std::unique_lock lock(mutex_);
  for (int steps = 0; steps < steps_per_turn; ++steps) {
    if (core_->stage().coordinator.failed()) return;
    if (!step(lock)) {
      scheduled_ = false;
      return;
    }
  }
  // Others get their turn. What is held back meanwhile must not keep its source blocks from the budget.
  lock.unlock();
  core_->flush();
  core_->stage().pool.post([this] { drain(); });
} catch (...) {
  core_->fail_attempt();
}

bool BoltTask::step(std::unique_lock<std::mutex>& lock) {
  Lane& lane = lanes_[batch_];
  if (std::exchange(woken_, false)) {
    lock.unlock();
    if (Clock::now() >= next_wake_) {
      next_wake_ = Clock::time_point::max();
      bolt_->wake();
      unflushed_ = true;
    }
  } else if (!lane.blocks.empty()) {
    input_ = std::move(lane.blocks.front());
    lane.blocks.pop_front();
    lane.bytes -= input_->footprint();
    if (lane.bytes <= core_->stage().inbox_memory / 2) room_.notify_all();
    lock.unlock();
    bolt_->execute(*input_);
    input_.reset();
    unflushed_ = true;
  } else if (lane.boundaries == senders_) {
    const Boundary boundary = lane.boundary;
    lanes_.erase(batch_++);
    lock.unlock();
    bolt_->finish_batch(boundary);
    core_->end_batch(boundary);
  } else if (std::exchange(unflushed_, false)) {
    lock.unlock();
    core_->flush();
  } else {
    return false;
  }
  lock.lock();
  return true;
}

Value* BoltTask::emit(const Tuple& anchor, std::size_t stream) {
  Block& block = output(stream);
  block.hold(input_);
  return block.add(anchor.origin());
}

void BoltTask::wake_at(Clock::time_point time) {
  if (time >= next_wake_) return;
  next_wake_ = time;
  core_->stage().coordinator.wake_at(time, [this] {
    std::unique_lock lock(mutex_);
    woken_ = true;
    schedule(lock, false);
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
