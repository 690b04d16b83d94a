#include "components/verdicts.h"

#include <algorithm>

namespace outfall {

using State = TupleRef::Try::State;
using Group = TupleRef::Try::Group;

Emission::Emission(std::size_t stream, int task, std::span<const Value> originals)
    : stream(stream), task(task), values(originals.begin(), originals.end()) {
  std::size_t size = 0;
  for (const Value& value : values) size += value.has_text() ? value.text().size() : 0;
  text = std::make_unique_for_overwrite<char[]>(size);
  char* at = text.get();
  for (Value& value : values) {
    if (!value.has_text()) continue;
    const std::string_view copy(at, value.text().copy(at, size));
    value = value.type() == Value::Type::json ? Value::json(copy) : Value(copy);
    at += copy.size();
  }
}

// A group and its tries point at each other.
Verdicts::~Verdicts() {
  for (const TryPtr& attempt : by_deadline_) {
    if (const auto group = attempt->group) {
      for (const TryPtr& member : group->tries) member->group.reset();
    }
  }
}

void Verdicts::open(const TryPtr& attempt) {
  // Settled ones are dropped now and then, so that one slow tuple does not hold the blocks of all after it.
  if (by_deadline_.size() > 2 * open_ + 64) {
    std::erase_if(by_deadline_, [](const TryPtr& other) { return other->state != State::open; });
  }
  by_deadline_.push_back(attempt);
  ++open_;
}

void Verdicts::emit(std::span<const TryPtr> anchors, Emission emission) {
  // It comes from a failed try, so the other anchors lack their share of it, and are tried again too.
  const bool spoilt =
      std::ranges::any_of(anchors, [](const TryPtr& anchor) { return anchor->state == State::failed; });
  std::shared_ptr<Group> group;
  for (const TryPtr& anchor : anchors) {
    if (spoilt) fail(anchor, {});
    if (anchor->state != State::open && !anchor->group) continue;
    if (!anchor->group) anchor->group = std::make_shared<Group>(Group{{anchor}, 1});
    std::shared_ptr<Group> other = anchor->group;
    if (!group || other->tries.size() > group->tries.size()) std::swap(group, other);
    if (!other || other == group) continue;
    group->open += other->open;
    std::ranges::move(other->emissions, std::back_inserter(group->emissions));
    for (const TryPtr& member : other->tries) group->tries.emplace_back(member)->group = group;
  }
  if (spoilt) return;
  if (!anchors.empty()) {
    emission.anchor_block = anchors.front()->block;
    emission.origin = (*emission.anchor_block)[anchors.front()->row].origin();
  }
  (group ? group->emissions : outcome_.emissions).push_back(std::move(emission));
}

void Verdicts::ack(const TryPtr& attempt) {
  if (attempt->state != State::open) return;
  attempt->state = State::acked;
  --open_;
  if (const auto group = attempt->group; group && --group->open == 0) {
    std::ranges::move(group->emissions, std::back_inserter(outcome_.emissions));
    for (const TryPtr& member : group->tries) member->group.reset();
  }
  while (!by_deadline_.empty() && by_deadline_.front()->state != State::open) by_deadline_.pop_front();
}

void Verdicts::fail(const TryPtr& attempt, std::string_view reason) {
  if (attempt->state != State::open) return;
  const std::vector<TryPtr> members = attempt->group ? attempt->group->tries : std::vector{attempt};
  for (const TryPtr& member : members) {
    if (std::exchange(member->state, State::failed) == State::open) --open_;
    member->group.reset();
    outcome_.failed.push_back({member, std::string(member == attempt ? reason : "")});
  }
}

Clock::time_point Verdicts::expire(Clock::time_point now, std::string_view reason) {
  for (; !by_deadline_.empty(); by_deadline_.pop_front()) {
    const TryPtr& oldest = by_deadline_.front();
    if (oldest->state == State::open && oldest->deadline > now) return oldest->deadline;
    fail(oldest, reason);
  }
  return Clock::time_point::max();
}

}  // namespace outfall
