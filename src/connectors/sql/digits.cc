#include "connectors/sql/digits.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace outfall::sql {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

std::optional<Digits> Digits::of(std::string_view text) {
  text = without_plus(text);
  Digits digits{.negative = text.starts_with('-')};
  std::size_t at = digits.negative ? 1 : 0;
  bool has_digit = false;
  for (bool in_fraction = false; at < text.size() && text[at] != 'e' && text[at] != 'E'; ++at) {
    const char c = text[at];
    if (c == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (c < '0' || c > '9') return {};
    has_digit = true;
    if (c != '0' || !digits.significant.empty()) {
      digits.significant.push_back(c);
      if (!in_fraction) ++digits.point;
    } else if (in_fraction) {
      --digits.point;
    }
  }
  const std::optional<std::int64_t> exponent =
      at == text.size() ? 0 : parse_integer(without_plus(text.substr(at + 1)));
  if (!has_digit || !exponent || *exponent < INT32_MIN || *exponent > INT32_MAX) return {};
  digits.point += *exponent;
  digits.significant.resize(digits.significant.find_last_not_of('0') + 1);
  return digits.significant.empty() ? Digits() : std::move(digits);
}

std::optional<std::int64_t> Digits::to_integer() const {
  if (scale() > 0 || point > std::numeric_limits<std::int64_t>::digits10 + 1) return {};
  return parse_integer((negative ? "-0" : "0") + significant + std::string(-scale(), '0'));
}

template <class Real>
std::optional<double> held_exactly(std::string_view text, const Digits& digits) {
  constexpr int most_digits = 60;
  text = without_plus(text);
  double real = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc()) return {};
  if (digits.significant.empty()) return real;
  if (std::abs(real) > std::numeric_limits<Real>::max() || digits.significant.size() > most_digits) return {};
  const auto held = static_cast<Real>(real);
  const auto count = static_cast<int>(digits.significant.size());
  if (count <= std::numeric_limits<Real>::digits10 && std::isnormal(held)) return real;

  // Either its shortest form or that of the same length must be the number that was given.
  std::array<char, 2 * most_digits> printed{};
  const auto is_given = [&](auto... precision) {
    const char* end =
        std::to_chars(printed.begin(), printed.end(), held, std::chars_format::scientific, precision...).ptr;
    return Digits::of({printed.data(), end}) == digits;
  };
  return is_given() || is_given(count - 1) ? std::optional(real) : std::nullopt;
}

template std::optional<double> held_exactly<float>(std::string_view, const Digits&);
template std::optional<double> held_exactly<double>(std::string_view, const Digits&);

}  // namespace outfall::sql
