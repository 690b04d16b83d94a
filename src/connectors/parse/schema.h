#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "outfall/options.h"

namespace outfall::parse {

enum class FieldType : std::uint8_t { any, string, integer, real, boolean };

[[nodiscard]] FieldType read_type(const Setting& name);

// Each throws a Failure that names the field, for a value that does not fit.
// A column's text as its type. An empty number or boolean is null.
[[nodiscard]] Value convert(std::string_view text, FieldType type, std::string_view field);
// A value that came with a type of its own. A whole number may be an integer or a real.
[[nodiscard]] Value conform(const Value& value, FieldType type, std::string_view field);

// The start of a text, in quotes, for a reason.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace outfall::parse
