#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace outfall {

// Runs a program from PATH, with no shell and no input, and with its output on our standard error.
// Returns how it failed, such as "exited with status 2", or nothing if it succeeded.
[[nodiscard]] std::string run_command(const std::vector<std::string>& argv,
                                      std::chrono::milliseconds time_limit);

}  // namespace outfall
