#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "outfall/bytes.h"

// Single values to and from their text in a record. Each reader is empty for text that is malformed, or
// whose value it could not keep exactly.
namespace outfall::schema {

__extension__ using Int128 = __int128;

// The number times ten to the power of `scale`. It may have a sign, a fraction and an exponent.
[[nodiscard]] std::optional<Int128> read_decimal(std::string_view text, int precision, int scale);
// The nearest number, unless that would print as other digits than were given.
[[nodiscard]] std::optional<double> read_double(std::string_view text);
[[nodiscard]] std::optional<float> read_float(std::string_view text);
// Days since 1970.
[[nodiscard]] std::optional<std::int64_t> read_date(std::string_view text);
// Microseconds since 1970. With `instant` it may have an offset, or be a count of 10, 13, 16 or 19 digits.
[[nodiscard]] std::optional<std::int64_t> read_time(std::string_view text, bool instant);

// Each appends a JSON value, quotes included.
void append_decimal(Int128 unscaled, int scale, Buffer& out);
// "NaN", "Infinity" and "-Infinity" are strings.
void append_double(double number, Buffer& out);
void append_float(float number, Buffer& out);
void append_date(std::int64_t days, Buffer& out);
// `count` is in units of which a second has `per_second`, a power of ten. An instant ends with Z.
void append_time(std::int64_t count, std::int64_t per_second, bool instant, Buffer& out);

}  // namespace outfall::schema
