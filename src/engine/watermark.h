#pragma once

#include <map>
#include <string>

#include "ledger/entry.h"

namespace outfall {

// What a split's source says of it, beside what the ledger has.
struct SplitBacklog {
  bool waiting = false;             // It has records that are not committed.
  std::int64_t source_time_ms = 0;  // Of its last committed record; zero if unknown.
};

struct WatermarkRule {
  std::int64_t now_ms = 0;
  Duration idle{};
  // For a split whose backlog is unknown, and whose records may be on their way to a commit.
  Duration idle_if_unknown{};
};

// The time, by a sink's clock, that every split has passed unless it is idle. If all are, it is now.
// `backlogs` is by `Passage::split_key`.
[[nodiscard]] std::int64_t watermark(const std::map<std::string, SinkClock::Reached>& splits,
                                     const std::map<std::string, SplitBacklog>& backlogs,
                                     const WatermarkRule& rule);

}  // namespace outfall
