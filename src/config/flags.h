#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "outfall/options.h"

namespace outfall {

// "--time-zone" for time_zone.
[[nodiscard]] std::string flag_name(std::string_view option);

// The setting that an option's flag stands for, from its text each time that it was given (at least once).
// Repeats add up, for the shapes that hold several things.
[[nodiscard]] Setting read_flag(const Option& option, const std::vector<std::string>& texts);

}  // namespace outfall
