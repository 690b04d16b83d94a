#pragma once

#include <map>

#include "connectors/files/files_options.h"

namespace outfall::files {

// For each listed file: an estimate of its unread lines, which is above zero if it has unread bytes.
[[nodiscard]] std::map<std::string, Lag> lag_of_files(const Options& options, const PositionWalk& positions);

}  // namespace outfall::files
