#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace outfall::cli {

// The progress bar, in fewer than `columns` characters. Without a known end, it is only the figures.
[[nodiscard]] std::string progress_line(const Progress& progress, Duration elapsed, std::size_t columns);
// The lines of the closing summary.
[[nodiscard]] std::vector<std::string> summary_lines(const Progress& progress, Duration elapsed,
                                                     std::string_view rejected_url);

}  // namespace outfall::cli
