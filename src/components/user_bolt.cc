#include "components/user_bolt.h"

#include <fmt/core.h>

#include <algorithm>

#include "outfall/log.h"

namespace outfall {

void restore_state(Component& bolt, BoltContext& context) {
  auto* stateful = dynamic_cast<Stateful*>(&bolt);
  if (stateful == nullptr) return;
  if (const auto state = context.saved_state()) stateful->restore(*state);
}

void save_state(Component& bolt, BoltContext& context) {
  if (auto* stateful = dynamic_cast<Stateful*>(&bolt)) context.save_state(stateful->save());
}

void call_at_end(std::string_view component, const std::function<void()>& action) noexcept {
  try {
    action();
  } catch (const std::exception& error) {
    log::warn(fmt::format("'{}' failed as it ended: {}", component, error.what()));
  }
}

Ticker::Ticker(BoltContext& context)
    : context_(context), period_ms_(context.info().tick.count()), next_(Clock::time_point::max()) {
  if (context.info().tick > Duration(0)) context.wake_at(next_ = Clock::now() + context.info().tick);
}

bool Ticker::due() {
  const Clock::time_point now = Clock::now();
  const bool due = now >= next_;
  // Ticks that were missed are not made up for.
  if (due) next_ = std::max(next_ + context_.info().tick, now + context_.info().tick / 2);
  context_.wake_at(next_);
  return due;
}

// Within a try, each stream keeps to one block however full it gets, so that nothing is sent too soon.
void TentativeEmitter::send(const To& to, std::span<const Value> values) {
  const std::size_t stream = routing_.check(to, values.size());
  auto mark = std::ranges::find(marks_, stream, &Mark::stream);
  if (mark == marks_.end()) {
    Block& block = context_.output(stream);
    if (origin_ != nullptr) block.hold(input_);
    marks_.push_back({stream, &block, block.size()});
    mark = marks_.end() - 1;
  }
  add_tuple(*mark->block, origin_, values, to.task);
}

}  // namespace outfall
