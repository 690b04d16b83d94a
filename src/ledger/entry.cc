#include "ledger/entry.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ledger/segment.h"

namespace outfall {
namespace {

void pass(SinkClock& clock, const Passage& passage, std::uint64_t number, std::int64_t commit_ms) {
  for (const auto& [split, time_ms] : passage.splits) {
    SinkClock::Reached& reached = clock.splits[split];
    reached = {std::max(reached.time_ms, time_ms), commit_ms};
  }
  for (const auto& [partition, end_ms] : passage.partitions) {
    SinkClock::Unmarked& unmarked = clock.partitions[partition];
    unmarked = {std::max(unmarked.end_ms, end_ms), number};
  }
}

void complete(SinkClock& clock, const Completion& completion) {
  for (const std::string& partition : completion.partitions) {
    const auto marked = clock.partitions.find(partition);
    if (marked == clock.partitions.end()) continue;
    clock.completed_until_ms = std::max(clock.completed_until_ms, marked->second.end_ms);
    // One that has had records since is to be marked again.
    if (marked->second.number <= completion.as_of) clock.partitions.erase(marked);
  }
}

std::uint64_t count_retried(const Entry& entry) {
  std::uint64_t count = 0;
  for (const Range& range : entry.ranges) {
    if (range.source.empty() && range.split.starts_with(retried_prefix))
      count += range.to.offset - (range.from ? range.from->offset : 0);
  }
  return count;
}

Segment::Stack stack_of(std::span<const SegmentLabel> labels) {
  Segment::Stack stack;
  stack.reserve(labels.size());
  for (const SegmentLabel& label : labels) stack.push_back(label.contents);
  return stack;
}

// Each segment is at least twice the size of the next, so there are few, and a position is seldom rewritten.
void make_room(LedgerState& state) {
  std::uint64_t count = 0;
  for (const auto& [source, positions] : state.positions) count += source.empty() ? 0 : positions.size();
  if (count <= LedgerState::most_in_memory) return;
  std::vector<SegmentLabel>& segments = state.segments;
  std::size_t kept = segments.size();
  for (; kept > 0 && segments[kept - 1].contents->count() < 2 * count; --kept)
    count += segments[kept - 1].contents->count();

  const auto merged = Segment::merge(stack_of(std::span(segments).subspan(kept)), state.positions);
  segments.resize(kept);
  segments.push_back({kept == 0 ? 1 : segments.back().last + 1, state.number, merged->checksum(), merged});
  for (auto& [source, positions] : state.positions) {
    if (!source.empty()) positions.clear();
  }
}

}  // namespace

const Positions& LedgerState::own_positions() const {
  static const Positions none;
  const auto splits = positions.find("");
  return splits == positions.end() ? none : splits->second;
}

PositionWalk LedgerState::walk(std::string_view source) const {
  const auto splits = positions.find(source);
  return
      [stack = stack_of(segments), name = std::string(source),
       newest = std::make_shared<const Positions>(splits == positions.end() ? Positions() : splits->second)](
          const PositionVisitor& visit) { Segment::walk(stack, name, *newest, visit); };
}

std::optional<Position> LedgerState::position(std::string_view source, std::string_view split) const {
  const auto splits = positions.find(source);
  if (splits == positions.end()) return {};
  if (const auto found = splits->second.find(split); found != splits->second.end()) return found->second;
  for (std::size_t at = source.empty() ? 0 : segments.size(); at > 0; --at) {
    if (auto found = segments[at - 1].contents->find(source, split)) return found;
  }
  return {};
}

const Range* LedgerState::find_conflict(const Entry& entry) const {
  std::set<std::pair<std::string_view, std::string_view>> moved;
  for (const Range& range : entry.ranges) {
    // Two ranges of one split come from two tasks that read the same stretch.
    if (!moved.emplace(range.source, range.split).second) return &range;
    if (position(range.source, range.split) != range.from) return &range;
  }
  return nullptr;
}

void LedgerState::apply(const Entry& entry) {
  ++number;
  for (const Range& range : entry.ranges) positions[range.source][range.split] = range.to;
  make_room(*this);
  for (const Endpoint& source : entry.sources) {
    if (std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
  }
  if (entry.kind == Entry::Kind::seek) ++seeks;
  rejected += entry.rejected;
  rejected -= std::min(rejected, count_retried(entry));
  for (const auto& [sink, passage] : entry.passages) pass(clocks[sink], passage, number, entry.time_ms);
  if (entry.completion) complete(clocks[entry.completion->sink], *entry.completion);
  if (entry.kind != Entry::Kind::commit) return;

  forget_run(entry.run);
  unfinished[entry.run] = entry.outputs;
  for (const Output& output : entry.outputs) {
    if (is_journaled(output))
      turns.push_back({number, std::exchange(last_turns[output.sink], number), entry.run, output});
  }
  records += entry.records;
  last_batch = std::max(last_batch, entry.batch);
  last_commit_ms = entry.time_ms;
}

void LedgerState::forget_run(const std::string& run) {
  unfinished.erase(run);
  std::erase_if(turns, [&](const Turn& turn) { return turn.run == run; });
}

void LedgerState::forget_silent_splits() {
  constexpr Duration longest_silence = std::chrono::days(7);
  for (auto& [sink, clock] : clocks) {
    std::erase_if(clock.splits, [&](const auto& split) {
      return Duration(last_commit_ms - split.second.seen_ms) > longest_silence;
    });
  }
}

}  // namespace outfall
