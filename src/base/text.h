#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outfall {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trim(std::string_view text);
// Keeps empty pieces, so the empty text is one empty piece.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
[[nodiscard]] std::string join(const std::vector<std::string>& pieces, std::string_view separator);
// Empty unless the whole text is a decimal number that fits.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view bytes);

// "did you mean 'codec'?" if a known word is near, else "expected one of: ...".
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string>& known);

// "1.5 GB", in powers of 1,024.
[[nodiscard]] std::string show_size(std::uint64_t bytes);
// "1,234,567".
[[nodiscard]] std::string show_count(std::uint64_t count);

}  // namespace outfall
