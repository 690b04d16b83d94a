#include "sink/record_time.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "outfall/error.h"

namespace outfall {
namespace {

constexpr std::int64_t minute_ms = 60'000;
constexpr double year_ms = 365 * 86400e3;
constexpr double year_10000_ms = 253'402'300'800e3;
constexpr std::size_t date_size = 10;    // 2026-03-01
constexpr std::size_t minute_size = 16;  // 2026-03-01T12:00

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Negative unless two digits stand there.
int two_digits(std::string_view text, std::size_t at) {
  if (at + 2 > text.size() || !is_digit(text[at]) || !is_digit(text[at + 1])) return -1;
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

bool in_range(int number, int most) { return number >= 0 && number <= most; }

// Z, +08, +0800 or +08:00, perhaps after a space.
std::optional<std::int64_t> offset_ms(std::string_view text) {
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const bool fits = text.size() == 3 || text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if (!fits || (text[0] != '+' && text[0] != '-')) return {};
  const int hours = two_digits(text, 1);
  const int minutes = text.size() == 3 ? 0 : two_digits(text, text.size() - 2);
  if (!in_range(hours, 23) || !in_range(minutes, 59)) return {};
  return (text[0] == '-' ? -minute_ms : minute_ms) * (hours * 60 + minutes);
}

// From strptime's escapes to cctz's, whose %Y would take all of 20260301.
std::string cctz_pattern(const Setting& setting) {
  const std::string& text = setting.text();
  std::string pattern;
  bool has_year = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    pattern += text[at];
    if (text[at] != '%' || ++at == text.size()) continue;
    const char c = text[at];
    has_year = has_year || std::string_view("YyFDsc").find(c) != std::string_view::npos;
    pattern += c == 'Y' ? "E4" : c == 'f' ? "E*" : c == 'z' ? "E" : "";
    pattern += c;
  }
  if (!has_year) {
    setting.refuse(
        "expected iso, epoch_seconds, epoch_millis, or a pattern with a year, such as %d/%b/%Y:%H:%M:%S %z");
  }
  return pattern;
}

// Text columns stay text, so a number may come as either.
Value as_number(const Value& value) {
  if (!value.has_text()) return value;
  const std::string_view text = value.text();
  if (const auto integer = parse_integer(text)) return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real, std::chars_format::fixed);
  return error == std::errc() && end == text.end() ? Value(real) : value;
}

}  // namespace

RecordTime::RecordTime(const Setting& setting, cctz::time_zone zone) : zone_(zone) {
  if (setting.kind != Setting::Kind::map) {
    by_arrival_ = setting.choice({"source", "arrival"}) == 1;
    return;
  }
  const Setting options = apply_options(
      setting, {{.name = "field", .help = "the field that holds the time", .required = true}, {"format"}});
  field_.emplace(options["field"].text());
  const Setting& format = options["format"];
  if (!format) return;
  expected_ = format.text();
  format_ = format.is("iso")             ? Format::iso
            : format.is("epoch_seconds") ? Format::epoch_seconds
            : format.is("epoch_millis")  ? Format::epoch_millis
                                         : Format::pattern;
  if (format_ == Format::pattern) pattern_ = cctz_pattern(format);
}

void RecordTime::reject(const Value& value, std::string_view why) const {
  const std::string text = value.to_string().substr(0, 40);
  throw Failure(fmt::format("the time field '{}' holds '{}', which {}", field_->name(),
                            is_utf8(text) ? text : "...", why));
}

std::int64_t RecordTime::read(const Value& value) {
  if (value.is_null()) throw Failure(fmt::format("the time field '{}' is missing or null", field_->name()));
  std::optional<std::int64_t> time_ms;
  if (format_ == Format::pattern) {
    time_ms = value.has_text() ? read_pattern(value.text()) : read_pattern(value.to_string());
  } else if (format_ <= Format::iso && value.has_text()) {
    time_ms = read_iso(value.text());
  }
  if (time_ms) return *time_ms;
  const Value number = as_number(value);
  const bool is_number = number.type() == Value::Type::integer || number.type() == Value::Type::real;
  if (!is_number || format_ == Format::iso || format_ == Format::pattern)
    reject(value, "is not " + expected_);
  return read_number(number);
}

std::int64_t RecordTime::read_number(const Value& value) const {
  const double number = value.real();
  double time_ms = format_ == Format::epoch_seconds ? number * 1000 : number;
  if (format_ == Format::any) {
    // With 10, 13, 16 or 19 digits, just one of the units gives a year from 2001 to 2286.
    if (number >= 1e9 && number < 1e10) {
      time_ms = number * 1000;
    } else if (number >= 1e15 && number < 1e16) {
      time_ms = number / 1000;
    } else if (number >= 1e18 && value.type() == Value::Type::integer) {
      return value.integer() / 1'000'000;
    } else if (number < 1e12 || number >= 1e13) {
      reject(value, "could be in any unit; set time's format to epoch_seconds, epoch_millis or a pattern");
    }
  }
  // 0 and -1 stand for no time, and the wrong unit gives January 1970 or a year of five digits.
  if (std::isnan(time_ms) || std::abs(time_ms) < year_ms || std::abs(time_ms) >= year_10000_ms) {
    reject(value, "is no likely time in " + expected_);
  }
  return static_cast<std::int64_t>(std::floor(time_ms));
}

// A date, or a date with hours and minutes, as if it were in UTC.
std::optional<std::int64_t> RecordTime::read_minute(std::string_view text) {
  if (text == known_text_) return known_ms_;
  const bool has_clock = text.size() == minute_size;
  if ((!has_clock && text.size() != date_size) || text[4] != '-' || text[7] != '-') return {};
  if (has_clock && ((text[10] != 'T' && text[10] != 't' && text[10] != ' ') || text[13] != ':')) return {};
  const int century = two_digits(text, 0);
  const int year = two_digits(text, 2);
  const int month = two_digits(text, 5);
  const int day = two_digits(text, 8);
  const int hour = has_clock ? two_digits(text, 11) : 0;
  const int minute = has_clock ? two_digits(text, 14) : 0;
  if (century < 0 || year < 0 || !in_range(hour, 23) || !in_range(minute, 59)) return {};
  const cctz::civil_minute civil(century * 100 + year, month, day, hour, minute);
  if (civil.month() != month || civil.day() != day) return {};

  known_text_ = text;
  known_minute_ = civil;
  known_ms_in_zone_.reset();
  return known_ms_ = (civil - cctz::civil_minute()) * minute_ms;
}

// By hand, since cctz's parser costs more than all else that is done for a record.
std::optional<std::int64_t> RecordTime::read_iso(std::string_view text) {
  const auto as_utc_ms = read_minute(text.substr(0, minute_size));
  if (!as_utc_ms) return {};
  text.remove_prefix(std::min(text.size(), minute_size));

  std::int64_t within_ms = 0;
  if (text.starts_with(':')) {
    const int second = two_digits(text, 1);
    if (!in_range(second, 60)) return {};
    within_ms = std::min(second, 59) * 1000;  // A leap second stays in its minute.
    text.remove_prefix(3);
    if (text.size() > 1 && (text[0] == '.' || text[0] == ',') && is_digit(text[1])) {
      text.remove_prefix(1);
      for (int scale = 100; !text.empty() && is_digit(text[0]); scale /= 10, text.remove_prefix(1)) {
        within_ms += (text[0] - '0') * scale;
      }
    }
  }
  if (!text.empty()) {
    const auto offset = offset_ms(text);
    return offset ? std::optional(*as_utc_ms + within_ms - *offset) : std::nullopt;
  }
  if (!known_ms_in_zone_)
    known_ms_in_zone_ = cctz::convert(known_minute_, zone_).time_since_epoch().count() * 1000;
  return *known_ms_in_zone_ + within_ms;
}

std::optional<std::int64_t> RecordTime::read_pattern(std::string_view text) {
  if (text == known_text_) return known_ms_;
  known_text_ = text;
  known_ms_.reset();
  // In seconds, as a count of milliseconds could overflow.
  cctz::time_point<cctz::seconds> time;
  if (cctz::parse(pattern_, known_text_, zone_, &time)) {
    const double time_ms = static_cast<double>(time.time_since_epoch().count()) * 1000;
    if (std::abs(time_ms) < year_10000_ms) known_ms_ = static_cast<std::int64_t>(time_ms);
  }
  return known_ms_;
}

}  // namespace outfall
