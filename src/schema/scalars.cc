#include "schema/scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "schema/type.h"

namespace outfall::schema {
namespace {

constexpr std::int64_t micros_per_second = 1'000'000;
constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::size_t date_size = 10;

constexpr auto powers_of_ten = [] {
  std::array<Int128, most_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Without the sign, the point, the exponent, and the zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  return digits.erase(digits.find_last_not_of('0') + 1);
}

template <class Real>
bool prints_as(Real number, std::string_view text) {
  const std::string digits = significant_digits(text);
  if (digits.size() <= std::numeric_limits<Real>::digits10) return true;
  // Programs differ in the last digits that they print of a double. A whole number has to be exact.
  const bool is_whole = text.find_first_of(".eE") == std::string_view::npos;
  if (std::is_same_v<Real, double> && !is_whole && digits.size() <= std::numeric_limits<Real>::max_digits10)
    return true;
  if (is_whole) return significant_digits(fmt::format("{:.0f}", number)) == digits;
  const auto exact = static_cast<double>(number);
  return significant_digits(fmt::format("{}", number)) == digits ||
         significant_digits(fmt::format("{:.{}e}", exact, std::min<std::size_t>(digits.size() - 1, 800))) ==
             digits;
}

template <class Real>
std::optional<Real> read_real(std::string_view text) {
  Real number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  if (text.size() > std::numeric_limits<Real>::digits10 && !prints_as(number, text)) return {};
  return number;
}

template <class Real>
void append_real(Real number, Buffer& out) {
  if (std::isnan(number)) return out.append(R"("NaN")");
  if (std::isinf(number)) return out.append(number < 0 ? R"("-Infinity")" : R"("Infinity")");
  constexpr std::size_t longest = 32;
  char* at = out.room(longest);
  const std::string_view text(at, std::to_chars(at, at + longest, number).ptr);
  out.resize(out.size() + text.size());
  // So that it is read as a real again.
  if (text.find_first_of(".e") == std::string_view::npos) out.append(".0");
}

// Takes that many digits off the front. Negative if they are not there.
[[gnu::always_inline]] inline int take_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count) return -1;
  int number = 0;
  for (const char c : text.substr(0, count)) {
    if (!is_digit(c)) return -1;
    number = number * 10 + (c - '0');
  }
  text.remove_prefix(count);
  return number;
}

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// Microseconds, from HH:MM, HH:MM:SS or HH:MM:SS.fraction.
std::optional<std::int64_t> take_clock(std::string_view& text) {
  const int hour = take_digits(text, 2);
  const int minute = take(text, ':') ? take_digits(text, 2) : -1;
  const int second = take(text, ':') ? take_digits(text, 2) : 0;
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59) return {};
  std::int64_t micros = ((hour * 60 + minute) * 60 + second) * micros_per_second;
  if (!take(text, '.') && !take(text, ',')) return micros;
  for (std::int64_t unit = micros_per_second / 10; !text.empty() && is_digit(text[0]); unit /= 10) {
    if (unit == 0 && text[0] != '0') return {};
    micros += (text[0] - '0') * unit;
    text.remove_prefix(1);
  }
  return micros;
}

std::optional<std::int64_t> read_offset_micros(std::string_view text) {
  take(text, ' ');
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
  const int hours = take_digits(text, 2);
  const int minutes = take(text, ':') || !text.empty() ? take_digits(text, 2) : 0;
  if (sign == 0 || hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !text.empty()) return {};
  return sign * (hours * 60 + minutes) * 60 * micros_per_second;
}

// With 10, 13, 16 or 19 digits, just one of the units gives a year from 2001 to 2286.
std::optional<std::int64_t> read_epoch(std::string_view text) {
  constexpr int digits_of_micros = 16;
  const auto digits = static_cast<int>(std::min(text.find('.'), text.size()));
  if (digits < 10 || digits > 19 || digits % 3 != 1) return {};
  const auto micros = read_decimal(text, digits_of_micros, digits_of_micros - digits);
  if (!micros || *micros < powers_of_ten[digits_of_micros - 1]) return {};
  return static_cast<std::int64_t>(*micros);
}

std::string show_date(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

// Rounds down, and leaves what is over.
std::int64_t take_whole(std::int64_t& count, std::int64_t unit) {
  const std::int64_t whole = count / unit - (count % unit < 0 ? 1 : 0);
  count = (count % unit + unit) % unit;
  return whole;
}

}  // namespace

std::optional<Int128> read_decimal(std::string_view text, int precision, int scale) {
  const bool negative = take(text, '-');
  Int128 number = 0;
  std::int64_t digits = 0;  // In `number`.
  std::int64_t zeros = 0;   // After those.
  std::int64_t shift = scale;
  bool any = false;
  for (bool fraction = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !std::exchange(fraction, true)) continue;
    if (!is_digit(text[0])) break;
    any = true;
    shift -= fraction ? 1 : 0;
    if (text[0] == '0') {
      zeros += digits > 0 ? 1 : 0;
      continue;
    }
    digits += zeros + 1;
    if (digits > precision) return {};
    number = number * powers_of_ten.at(std::exchange(zeros, 0) + 1) + (text[0] - '0');
  }
  if (take(text, 'e') || take(text, 'E')) {
    take(text, '+');
    const auto exponent = parse_integer(std::exchange(text, {}));
    if (!exponent) return {};
    shift += std::clamp<std::int64_t>(*exponent, INT32_MIN, INT32_MAX);
  }
  if (!any || !text.empty()) return {};
  if (number == 0) return 0;
  shift += zeros;
  if (shift < 0 || digits + shift > precision) return {};
  return (negative ? -number : number) * powers_of_ten.at(shift);
}

std::optional<double> read_double(std::string_view text) { return read_real<double>(text); }

std::optional<float> read_float(std::string_view text) { return read_real<float>(text); }

std::optional<std::int64_t> read_date(std::string_view text) {
  const int year = take_digits(text, 4);
  const int month = take(text, '-') ? take_digits(text, 2) : -1;
  const int day = take(text, '-') ? take_digits(text, 2) : -1;
  if (year < 0 || month < 0 || day < 0 || !text.empty()) return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<std::int64_t> read_time(std::string_view text, bool instant) {
  const auto days = read_date(text.substr(0, date_size));
  if (!days) return instant ? read_epoch(text) : std::nullopt;
  const std::int64_t midnight = *days * seconds_per_day * micros_per_second;
  text.remove_prefix(date_size);
  if (text.empty()) return midnight;
  if (!take(text, 'T') && !take(text, ' ') && !take(text, 't')) return {};
  const auto clock = take_clock(text);
  if (!clock) return {};
  if (text.empty()) return midnight + *clock;
  const auto offset = instant ? read_offset_micros(text) : std::nullopt;
  return offset ? std::optional(midnight + *clock - *offset) : std::nullopt;
}

void append_decimal(Int128 unscaled, int scale, Buffer& out) {
  std::string digits;
  for (Int128 rest = unscaled; rest != 0 || std::ssize(digits) <= scale; rest /= 10) {
    digits += static_cast<char>('0' + std::abs(static_cast<int>(rest % 10)));
  }
  if (scale > 0) digits.insert(scale, 1, '.');
  if (unscaled < 0) digits += '-';
  std::ranges::reverse(digits);
  out.append(digits);
}

void append_double(double number, Buffer& out) { append_real(number, out); }

void append_float(float number, Buffer& out) { append_real(number, out); }

void append_date(std::int64_t days, Buffer& out) { out.append('"' + show_date(days) + '"'); }

void append_time(std::int64_t count, std::int64_t per_second, bool instant, Buffer& out) {
  std::int64_t seconds = take_whole(count, per_second);
  const std::int64_t days = take_whole(seconds, seconds_per_day);
  out.append(fmt::format("\"{}T{:02}:{:02}:{:02}", show_date(days), seconds / 3600, seconds / 60 % 60,
                         seconds % 60));
  if (count != 0) {
    std::string fraction = std::to_string(per_second + count);
    while (fraction.ends_with("000")) fraction.resize(fraction.size() - 3);
    fraction[0] = '.';
    out.append(fraction);
  }
  out.append(instant ? "Z\"" : "\"");
}

}  // namespace outfall::schema
