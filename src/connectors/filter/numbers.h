#pragma once

#include <optional>
#include <string_view>

#include "outfall/tuple.h"

namespace outfall::filter {

// Holds any 64-bit integer and any double exactly.
using Number = long double;

[[nodiscard]] std::optional<Number> number_in(std::string_view text);
// Also of text that spells one.
[[nodiscard]] std::optional<Number> number_of(const Value& value);

}  // namespace outfall::filter
