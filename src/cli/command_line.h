#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace outfall::cli {

// Reads the words after a command's name. Empty if they asked for help, which has then been printed.
[[nodiscard]] std::optional<Arguments> parse_arguments(const Command& command,
                                                       const std::vector<std::string>& words);

}  // namespace outfall::cli
