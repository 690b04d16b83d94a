#include "outfall/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"

namespace outfall {
namespace {

using Units = std::map<std::string, double, std::less<>>;

// The sum of amounts with units, such as "1h30m" or "1.5 GB".
std::optional<double> parse_amount(std::string_view written, const Units& units) {
  const std::string lower = lower_case(written);
  std::string_view text = trim(lower);
  double total = 0;
  do {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    text.remove_prefix(end - text.data());
    const std::size_t unit_size = std::min(text.find_first_of("0123456789"), text.size());
    const auto unit = units.find(trim(text.substr(0, unit_size)));
    // A unit may be left out only of a lone number: "1 000" is no sum.
    if (error != std::errc() || !(number >= 0) || unit == units.end() ||
        (unit->first.empty() && (total > 0 || unit_size < text.size()))) {
      return {};
    }
    total += number * unit->second;
    text.remove_prefix(unit_size);
  } while (!text.empty());
  return total;
}

}  // namespace

Setting Setting::of_text(std::string key, std::string value, std::string where) {
  if (where.empty()) where = key;
  return {.kind = Kind::text, .key = std::move(key), .where = std::move(where), .value = std::move(value)};
}

Setting Setting::of_address(const Address& address) {
  Setting map{.kind = Kind::map, .where = address.type};
  for (const auto& [key, value] : address.options) map.items.push_back(of_text(key, value));
  return map;
}

void Setting::refuse(std::string_view why) const { fail(Error::Kind::usage, "{}: {}", where, why); }

const std::string& Setting::text() const {
  if (kind != Kind::text) refuse(kind == Kind::absent ? "needs a value" : "expected one plain value");
  return value;
}

bool Setting::flag() const {
  return kind != Kind::absent && choice({"false", "true", "no", "yes", "off", "on"}) % 2 == 1;
}

std::int64_t Setting::integer(std::int64_t least, std::int64_t most) const {
  const auto number = parse_integer(trim(text()));
  if (!number || *number < least || *number > most) {
    refuse(most == INT64_MAX ? fmt::format("'{}' is not a whole number of at least {}", value, least)
                             : fmt::format("'{}' is not a whole number from {} to {}", value, least, most));
  }
  return *number;
}

std::uint64_t Setting::size() const {
  static const Units units = [] {
    Units made{{"", 1}, {"b", 1}};
    double scale = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
      made[prefix] = made[prefix + "b"] = made[prefix + "ib"] = scale *= 1024;
    }
    return made;
  }();
  const auto bytes = parse_amount(text(), units);
  if (!bytes || *bytes < 1 || *bytes > 1e18) refuse(fmt::format("'{}' is not a size such as 128MB", value));
  return static_cast<std::uint64_t>(*bytes);
}

Duration Setting::duration() const {
  static const Units units{{"ms", 1},     {"s", 1e3},    {"sec", 1e3},  {"m", 60e3},
                           {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  constexpr double ten_years_ms = 3650 * 86400e3;
  const auto ms = is("0") ? 0.0 : parse_amount(text(), units);
  if (!ms || *ms > ten_years_ms) {
    refuse(fmt::format("'{}' is not a duration such as 200ms, 30s, 10m, 1h or 7d", value));
  }
  return Duration(std::llround(*ms));
}

Duration Setting::period() const {
  if (duration() == Duration::zero()) refuse("must be at least 1ms");
  return duration();
}

std::int64_t Setting::time_ms() const {
  const auto time = parse_time(trim(text()));
  if (!time) refuse(fmt::format("'{}' is not a time such as 2026-03-01 or 2026-03-01T12:00:00Z", value));
  return *time;
}

std::size_t Setting::choice(const std::vector<std::string>& words) const {
  const auto found = std::ranges::find(words, lower_case(text()), lower_case);
  if (found == words.end()) refuse(fmt::format("unknown value '{}'; {}", value, suggest(value, words)));
  return found - words.begin();
}

std::span<const Setting> Setting::list() const {
  if (kind == Kind::list || kind == Kind::absent) return items;
  return {this, 1};
}

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> result;
  for (const Setting& item : list()) result.push_back(item.text());
  return result;
}

std::span<const Setting> Setting::entries() const {
  if (kind != Kind::map && kind != Kind::absent) refuse("expected keys with values");
  return items;
}

const Setting& Setting::operator[](std::string_view name) const {
  static const Setting absent;
  const auto all = entries();
  const auto found = std::ranges::find(all, name, &Setting::key);
  return found == all.end() ? absent : *found;
}

Setting apply_options(const Setting& map, const std::vector<Option>& declared) {
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const Option& option : declared) names.push_back(option.name);
  for (const Setting& entry : map.entries()) {
    if (std::ranges::find(names, entry.key) == names.end()) {
      entry.refuse(fmt::format("unknown option '{}'; {}", entry.key, suggest(entry.key, names)));
    }
    if (&map[entry.key] != &entry) entry.refuse("is given twice");
  }
  Setting result{.kind = Setting::Kind::map, .key = map.key, .where = map.where};
  for (const Option& option : declared) {
    if (const Setting& given = map[option.name]) {
      result.items.push_back(given);
    } else if (option.required) {
      map.refuse(fmt::format("needs '{}' ({})", option.name, option.help));
    } else if (!option.fallback.empty()) {
      result.items.push_back(Setting::of_text(option.name, option.fallback));
    }
  }
  return result;
}

}  // namespace outfall
