#pragma once

#include <string>

#include "monitor/snapshot.h"

namespace outfall::monitor {

// How the topology is doing, and if it is behind, why.
struct Verdict {
  enum class Level { good, busy, behind, bad };

  Level level = Level::good;
  std::string text;  // One line.
  std::string advice;
  std::string bottleneck;  // A component's name, or empty.
};

[[nodiscard]] Verdict judge(const Snapshot& snapshot);

}  // namespace outfall::monitor
