#pragma once

#include <string>

#include "monitor/snapshot.h"

namespace outfall::monitor {

// All that the page shows, without secrets.
[[nodiscard]] std::string status_json(const Snapshot& snapshot);

}  // namespace outfall::monitor
