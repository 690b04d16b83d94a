#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace outfall::sql {

// A decimal number, exactly: 0.SIGNIFICANT times ten to the power of `point`.
struct Digits {
  bool negative = false;
  std::string significant;  // With no zero at either end.
  std::int64_t point = 0;

  // Empty unless the whole text is a number, such as -12.50 or 1e3.
  [[nodiscard]] static std::optional<Digits> of(std::string_view text);

  // How many digits stand after the point; below zero for a multiple of ten.
  [[nodiscard]] std::int64_t scale() const { return std::ssize(significant) - point; }
  [[nodiscard]] std::optional<std::int64_t> to_integer() const;
  bool operator==(const Digits&) const = default;
};

// The number in `text`, unless a float or a double would lose one of its digits.
template <class Real>
[[nodiscard]] std::optional<double> held_exactly(std::string_view text, const Digits& digits);

}  // namespace outfall::sql
