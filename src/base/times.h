#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace outfall {

// Milliseconds since 1970.
[[nodiscard]] std::int64_t now_ms();
// From zero to `longest`, by which those who would act together spread out.
[[nodiscard]] std::chrono::milliseconds random_duration(std::chrono::milliseconds longest);
// An ISO 8601 date, or date and time, in UTC unless it has an offset.
[[nodiscard]] std::optional<std::int64_t> parse_time(std::string_view text);
// "2026-03-01T12:00:00Z".
[[nodiscard]] std::string show_time(std::int64_t time_ms);
// "250ms", "4.2s", "3m10s", "2h05m".
[[nodiscard]] std::string show_duration(std::chrono::milliseconds duration);

}  // namespace outfall
