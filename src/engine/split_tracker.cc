#include "engine/split_tracker.h"

#include <algorithm>
#include <utility>

namespace outfall {

SplitPtr SplitTracker::find(std::string_view name) const {
  if (const auto found = moving_.find(name); found != moving_.end()) return found->second.split;
  // A split is claimed anew only once it is settled, so all of its moves have the same object.
  for (const Moves& moves : ended_) {
    if (const auto found = moves.find(name); found != moves.end()) return found->second.split;
  }
  return nullptr;
}

bool SplitTracker::settled() const { return moving_.empty() && std::ranges::all_of(ended_, &Moves::empty); }

void SplitTracker::advance(const SplitPtr& split, Position to) {
  auto move = moving_.find(split->name());
  if (move == moving_.end()) {
    move = moving_.emplace(split->name(), Move{split, split->position_}).first;
  } else if (move->second.split != split) {
    throw std::logic_error("a split was advanced through two claims at once: " + split->name());
  }
  move->second.to = to;
  split->position_ = std::move(to);
}

std::vector<Range> SplitTracker::end_batch() {
  std::vector<Range> ranges;
  ranges.reserve(moving_.size());
  for (const auto& [name, move] : moving_) ranges.push_back({move.split->source(), name, move.from, move.to});
  ended_.push_back(std::exchange(moving_, {}));
  return ranges;
}

Positions SplitTracker::take_committed() {
  Positions positions;
  for (auto& [name, move] : ended_.front()) positions.emplace(name, std::move(move.to));
  ended_.pop_front();
  return positions;
}

}  // namespace outfall
