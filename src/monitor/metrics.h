#pragma once

#include <string>

#include "monitor/snapshot.h"

namespace outfall::monitor {

// In Prometheus's text format. Labels name only the topology, its components and fixed states.
[[nodiscard]] std::string metrics_text(const Snapshot& snapshot);

}  // namespace outfall::monitor
