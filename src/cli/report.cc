#include "cli/report.h"

#include <algorithm>

namespace outfall::cli {

std::optional<Lag> SpoutReport::lag() const {
  std::optional<Lag> total;
  if (!lag_error.empty()) return total;
  for (const auto& [name, split] : splits) {
    if (!split.lag) continue;
    const Lag before = total.value_or(Lag());
    total = Lag{before.records + split.lag->records, std::max(before.time_ms, split.lag->time_ms)};
  }
  return total;
}

}  // namespace outfall::cli
