#include "connectors/sql/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/lanes.h"
#include "base/text.h"
#include "base/times.h"
#include "connectors/sql/digits.h"
#include "outfall/error.h"

namespace outfall::sql {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";

bool is_text(std::string_view bytes) {
  return !any_byte(bytes, [](Lanes c) { return c < 0; }) || is_utf8(bytes);
}

bool has_leading_zero(std::string_view number) {
  return number.size() > 1 && number[0] == '0' && decimal_digits.find(number[1]) != npos;
}

// Digits alone, with no leading zero, and too few to overflow.
bool read_plain_integer(std::string_view text, std::int64_t& integer) {
  if (text.empty() || text.size() > 18 || (text[0] == '0' && text.size() > 1)) return false;
  for (const char c : text) {
    if (c < '0' || c > '9') return false;
    integer = 10 * integer + (c - '0');
  }
  return true;
}

class Fitting {
 public:
  Fitting(const Value& value, const Column& column, Block& arena)
      : value_(value), column_(column), arena_(arena) {}

  Value result() {
    using enum Column::Type;
    switch (column_.type) {
      case binary:
        return as_text();
      case any:
      case numeric:
        return to_loose();
      case other:
      case text:
      case json:
        return to_text();
      default:
        break;
    }
    // As a table's empty cell.
    if (value_.has_text() && trim(value_.text()).empty()) return {};
    switch (column_.type) {
      case boolean:
        return to_boolean();
      case integer:
        return to_integer();
      case decimal:
        return to_decimal();
      case single:
        return to_real<float>();
      case real:
        return to_real<double>();
      default:
        return to_time();
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    constexpr std::size_t longest = 60;
    const std::string text = value_.to_string();
    throw Failure(fmt::format("'{}{}' {} for the column '{}', which is {}", text.substr(0, longest),
                              text.size() > longest ? "..." : "", why, column_.name, column_.declared));
  }

  std::string_view as_text() { return value_.has_text() ? value_.text() : arena_.keep(value_.to_string()); }

  Value to_text() {
    const std::string_view text = as_text();
    if (!is_text(text)) refuse("is not UTF-8 text, as it must be");
    // Databases drop the spaces that are too many.
    const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
    if (column_.length && std::ssize(text) > *column_.length &&
        std::ranges::count_if(text, starts_character) > *column_.length) {
      refuse("is too long");
    }
    return text;
  }

  // A key's zeros tell it from other keys.
  Digits digits_of(std::string_view text) const {
    std::optional<Digits> digits = Digits::of(text);
    if (!digits) refuse("is not a number, as it must be");
    if (column_.scale && !digits->significant.empty() && digits->scale() > *column_.scale)
      refuse("would be rounded");
    if (column_.role == Column::Role::key && has_leading_zero(text)) refuse("would lose its leading zeros");
    return *std::move(digits);
  }

  Value to_boolean() {
    if (value_.type() == Value::Type::text) {
      const std::string word = lower_case(trim(value_.text()));
      if (word == "true" || word == "t" || word == "yes") return 1;
      if (word == "false" || word == "f" || word == "no") return 0;
    }
    return to_integer();
  }

  Value to_integer() {
    if (value_.type() == Value::Type::integer) return value_;
    if (value_.type() == Value::Type::boolean) return value_.boolean() ? 1 : 0;
    const std::string_view text = trim(as_text());
    if (const auto plain = parse_integer(text); plain && !has_leading_zero(text)) return *plain;
    const Digits digits = digits_of(text);
    const std::optional<std::int64_t> integer = digits.to_integer();
    if (!integer) refuse(digits.scale() > 0 ? "would be rounded" : "is out of range");
    return *integer;
  }

  Value to_decimal() {
    const std::string_view text = trim(as_text());
    digits_of(text);
    return text;
  }

  template <class Real>
  Value to_real() {
    if (std::is_same_v<Real, double> && value_.type() == Value::Type::real && !column_.scale &&
        std::isfinite(value_.real())) {
      return value_;
    }
    const std::string_view text = trim(as_text());
    const std::optional<double> real = held_exactly<Real>(text, digits_of(text));
    if (!real) refuse("would be rounded");
    return *real;
  }

  Value to_loose() {
    const bool adds = column_.role == Column::Role::add;
    if (value_.type() == Value::Type::real) return to_real<double>();
    if (!value_.has_text()) return to_integer();
    const std::string_view text = trim(value_.text());
    if (adds && text.empty()) return {};
    if (!adds && (column_.type == Column::Type::any || !Digits::of(text))) return to_text();
    if (has_leading_zero(text)) refuse("would lose its leading zeros");
    const std::optional<std::int64_t> integer = digits_of(text).to_integer();
    return integer ? Value(*integer) : to_real<double>();
  }

  Value to_time() {
    if (value_.type() != Value::Type::text) refuse("is not a date or a time in ISO 8601, as it must be");
    const std::string_view text = trim(to_text().text());
    if (column_.type == Column::Type::date) {
      constexpr std::size_t date_size = sizeof "2026-03-01" - 1;
      if (text.find_first_not_of("T 0:.+Z", date_size) != npos || text.find(':') < date_size)
        refuse("is more than a date, so it would be cut");
      return text.substr(0, date_size);
    }
    const std::size_t colon = text.find(':');
    const std::size_t point = text.find('.', colon == npos ? 0 : colon);
    const std::string_view fraction =
        point == npos ? "" : text.substr(point, text.find_first_not_of(decimal_digits, point + 1) - point);
    if (!fraction.empty() && std::cmp_greater(fraction.find_last_not_of('0'), column_.scale.value_or(0)))
      refuse("would be rounded");

    const bool has_zone = text.find_first_not_of("0123456789:.", colon) != npos;
    if (column_.type == Column::Type::time && (has_zone || text.find('-', 1) != npos))
      refuse("is more than a time, so it would be cut");
    if (column_.type != Column::Type::datetime || !has_zone) return text;
    const std::optional<std::int64_t> time_ms = parse_time(text);
    if (!time_ms) refuse("is not a time in ISO 8601, as it must be");
    std::string in_utc = show_time(*time_ms);
    in_utc.pop_back();
    return arena_.keep(in_utc.append(fraction));
  }

  const Value& value_;
  const Column& column_;
  Block& arena_;
};

[[gnu::noinline]] Value fit_any(const Value& value, const Column& column, Block& arena) {
  const Value fitted = value.is_null() ? value : Fitting(value, column, arena).result();
  if (!fitted.is_null()) return fitted;
  if (column.role == Column::Role::key) throw Failure(fmt::format("its key '{}' is null", column.name));
  return column.role == Column::Role::add && !column.nullable ? Value(0) : fitted;
}

}  // namespace

// Most values are text that plainly fits.
Value fit(const Value& value, const Column& column, Block& arena) {
  if (value.type() == Value::Type::text) {
    const std::string_view text = value.text();
    if (column.type == Column::Type::text && std::ssize(text) <= column.length.value_or(INT64_MAX) &&
        is_text(text))
      return text;
    if (std::int64_t integer = 0; column.type == Column::Type::integer && read_plain_integer(text, integer))
      return integer;
  }
  return fit_any(value, column, arena);
}

}  // namespace outfall::sql
