#include "engine/watermark.h"

#include <algorithm>

namespace outfall {

std::int64_t watermark(const std::map<std::string, SinkClock::Reached>& splits,
                       const std::map<std::string, SplitBacklog>& backlogs, const WatermarkRule& rule) {
  std::int64_t lowest = rule.now_ms;
  for (const auto& [split, reached] : splits) {
    const Duration idle = backlogs.contains(split) ? rule.idle : rule.idle_if_unknown;
    if (Duration(rule.now_ms - reached.seen_ms) < idle) lowest = std::min(lowest, reached.time_ms);
  }
  for (const auto& [split, backlog] : backlogs) {
    if (!backlog.waiting) continue;
    const auto found = splits.find(split);
    const SinkClock::Reached reached = found == splits.end() ? SinkClock::Reached() : found->second;
    // Its records may all be going elsewhere, as through a filter. Then only their source time moves.
    const bool passes_by =
        backlog.source_time_ms > reached.seen_ms + rule.idle.count() && backlog.source_time_ms <= rule.now_ms;
    lowest = std::min(lowest, passes_by ? backlog.source_time_ms : reached.time_ms);
  }
  return lowest;
}

}  // namespace outfall
