#include "ledger/entry.h"

#include <algorithm>
#include <set>
#include <utility>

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

}  // namespace

const Positions& LedgerState::positions_of(std::string_view source) const {
  static const Positions none;
  const auto splits = positions.find(source);
  return splits == positions.end() ? none : splits->second;
}

std::optional<Position> LedgerState::position(std::string_view source, std::string_view split) const {
  const Positions& splits = positions_of(source);
  const auto found = splits.find(split);
  if (found == splits.end()) return {};
  return found->second;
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
