#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "outfall/options.h"

namespace outfall {

// The most that a topology may take in memory once its aliases, and then its variables, are expanded.
inline constexpr std::size_t max_expanded_bytes = 16 << 20;

// One YAML document. Every scalar stays text, and a null is absent. Each `where` is "FILE:LINE: KEY".
[[nodiscard]] Setting parse_yaml_file(std::string_view text, const std::string& file);
// The same for a flag's value, where a line number would not help: "--FLAG: KEY".
[[nodiscard]] Setting parse_yaml_flag(std::string_view text, const std::string& flag);

}  // namespace outfall
