#pragma once

#include "cli/command.h"

namespace outfall::cli {

// Prints the records in and below those places, and with `headings` each file's URL before its own.
Exit print_records(const std::vector<Location>& places, const Registry& registry, bool headings);

// A line that says whose records follow.
[[nodiscard]] std::string heading(std::string_view place);

}  // namespace outfall::cli
