#pragma once

#include <optional>
#include <string>

#include "monitor/snapshot.h"

namespace outfall::monitor {

// What has kept records from landing for longer than `patience`, in one line. Silence is no trouble.
[[nodiscard]] std::optional<std::string> find_trouble(const Snapshot& snapshot, Duration patience);

// Empty while it is healthy.
[[nodiscard]] inline std::optional<std::string> find_stall(const Snapshot& snapshot) {
  return find_trouble(snapshot, snapshot.stall_after);
}

}  // namespace outfall::monitor
