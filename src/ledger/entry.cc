#include "ledger/entry.h"

#include <algorithm>
#include <set>

namespace outfall {

std::optional<Position> LedgerState::position(std::string_view source, std::string_view split) const {
  const auto splits = positions.find(source);
  if (splits == positions.end()) return {};
  const auto found = splits->second.find(split);
  if (found == splits->second.end()) return {};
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
  if (entry.kind == Entry::Kind::commit) {
    unfinished[entry.run] = entry.outputs;
    records += entry.records;
    rejected += entry.rejected;
    last_batch = std::max(last_batch, entry.batch);
    last_commit_ms = entry.time_ms;
  }
}

}  // namespace outfall
