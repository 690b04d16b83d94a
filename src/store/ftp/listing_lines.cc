#include "store/ftp/listing_lines.h"

#include <chrono>

#include "base/text.h"

namespace outfall::ftp {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::int64_t second_ms = 1000;
constexpr std::int64_t minute_ms = 60 * second_ms;
constexpr std::int64_t day_ms = 24 * 60 * minute_ms;

using Number = std::optional<std::int64_t>;

// Leaves `line` at the space after the word.
std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(word.size());
  return word;
}

Number number(std::string_view text, std::int64_t most = INT64_MAX) {
  const Number value = parse_integer(text);
  return value && *value >= 0 && *value <= most ? value : std::nullopt;
}

Number date_ms(Number year, Number month, Number day) {
  if (!year || !month || !day || *year > 9999 || *month > 12 || *day > 31) return {};
  const auto date =
      std::chrono::year(static_cast<int>(*year)) / static_cast<int>(*month) / static_cast<int>(*day);
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count() * day_ms;
}

// 2026-03-01, 03-01-26 or 03-01-2026.
Number numeric_date_ms(std::string_view text) {
  const std::vector<std::string> parts = split(text, text.find('/') == npos ? '-' : '/');
  if (parts.size() != 3) return {};
  if (parts[0].size() == 4) return date_ms(number(parts[0]), number(parts[1]), number(parts[2]));
  Number year = number(parts[2]);
  if (year && parts[2].size() == 2) *year += *year < 70 ? 2000 : 1900;
  return date_ms(year, number(parts[0]), number(parts[1]));
}

// 13:05 or 01:05PM.
Number clock_ms(std::string_view text) {
  const bool afternoon = text.ends_with("PM");
  const bool half_days = afternoon || text.ends_with("AM");
  if (half_days) text.remove_suffix(2);
  const std::size_t colon = text.find(':');
  if (colon == npos) return {};
  const Number hour = number(text.substr(0, colon), 23);
  const Number minute = number(text.substr(colon + 1), 59);
  if (!hour || !minute) return {};
  return ((half_days ? *hour % 12 + (afternoon ? 12 : 0) : *hour) * 60 + *minute) * minute_ms;
}

Number month_named(std::string_view word) {
  if (word.size() != 3) return {};
  const std::size_t at =
      std::string_view("jan feb mar apr may jun jul aug sep oct nov dec").find(lower_case(word));
  return at == npos ? Number() : Number(at / 4 + 1);
}

// A year is left out for the last six months. This allows nine, and a server's clock that is ahead.
Number recent_date_ms(Number month, Number day, std::int64_t now_ms) {
  const std::int64_t latest = now_ms + 90 * day_ms;
  const std::chrono::year_month_day then{std::chrono::sys_days(std::chrono::days(latest / day_ms))};
  const int year = static_cast<int>(then.year());
  const Number date = date_ms(year, month, day);
  return date && *date <= latest ? date : date_ms(year - 1, month, day);
}

// Takes "Mar  1 13:05", "Mar  1  2026" or "2026-03-01 13:05".
bool take_time(std::string_view& line, std::int64_t now_ms, FileInfo& info) {
  const std::string_view first = take_word(line);
  const std::string_view second = take_word(line);
  Number date;
  Number time;
  if (const Number month = month_named(first)) {
    const std::string_view third = take_word(line);
    time = clock_ms(third);
    date =
        time ? recent_date_ms(month, number(second), now_ms) : date_ms(number(third), month, number(second));
  } else if (time = clock_ms(second); time) {
    date = numeric_date_ms(first);
  }
  info.modified_ms = date.value_or(0) + time.value_or(0);
  info.rounded_to_ms = time ? minute_ms : day_ms;
  return date.has_value();
}

// Either name may hold an arrow, but a link's size is its target's length.
void split_link(Entry& entry) {
  constexpr std::string_view arrow = " -> ";
  std::string& name = entry.info.name;
  std::size_t at = name.size() - arrow.size() - entry.info.size;
  if (at >= name.size() || name.compare(at, arrow.size(), arrow) != 0) at = name.find(arrow);
  if (at == npos) return;
  entry.target = name.substr(at + arrow.size());
  name.resize(at);
}

// Servers differ in which of the link count, the owner and the group come before the size.
std::optional<Entry> parse_unix(std::string_view line, std::int64_t now_ms) {
  const std::string_view mode = take_word(line);
  if (mode.size() < 10 || std::string_view("-dlbcpsD").find(mode[0]) == npos) return {};
  Entry entry{.info = {.directory = mode[0] == 'd'}, .link = mode[0] == 'l'};
  entry.special = mode[0] != '-' && !entry.info.directory && !entry.link;
  while (!line.empty()) {
    const Number size = number(take_word(line));
    std::string_view rest = line;
    if (!size || !take_time(rest, now_ms, entry.info) || rest.size() < 2) continue;
    entry.info.size = *size;
    entry.info.name = rest.substr(1);
    if (entry.link) split_link(entry);
    return entry;
  }
  return {};
}

std::optional<Entry> parse_dos(std::string_view line, std::int64_t now_ms) {
  Entry entry;
  if (!take_time(line, now_ms, entry.info)) return {};
  std::string size(take_word(line));
  std::erase(size, ',');
  entry.info.directory = size == "<DIR>" || size == "<JUNCTION>";
  entry.info.size = number(size).value_or(0);
  const std::size_t name = entry.info.directory ? line.find_first_not_of(' ') : 1;
  if (name >= line.size() || (!entry.info.directory && !number(size))) return {};
  entry.info.name = line.substr(name);
  return entry;
}

// YYYYMMDDHHMMSS. A fraction is dropped, as libcurl drops it from the answer to MDTM.
Number fact_time_ms(std::string_view text) {
  if (text.size() < 14) return {};
  const auto part = [&](std::size_t at, std::size_t size) { return number(text.substr(at, size)); };
  const Number date = date_ms(part(0, 4), part(4, 2), part(6, 2));
  if (!date || !part(8, 6)) return {};
  return *date + (part(8, 2).value_or(0) * 60 + part(10, 2).value_or(0)) * minute_ms +
         part(12, 2).value_or(0) * second_ms;
}

std::optional<Entry> checked(std::optional<Entry> entry) {
  if (!entry) return {};
  const std::string& name = entry->info.name;
  entry->special |= name == "." || name == "..";
  // Such a name would lead out of its directory.
  const bool is_path = name.empty() || name.find_first_of(std::string_view("/\0", 2)) != npos;
  return is_path && !entry->special ? std::nullopt : std::move(entry);
}

}  // namespace

std::optional<Entry> parse_mlsd_line(std::string_view line) {
  const std::size_t end = line.find("; ");
  if (end == npos) return {};
  Entry entry{.info = {.name = std::string(line.substr(end + 2))}};
  std::string type;
  Number size;
  for (const std::string& fact : split(lower_case(line.substr(0, end)), ';')) {
    const std::string_view value = std::string_view(fact).substr(fact.find('=') + 1);
    if (fact.starts_with("type=")) type = value;
    if (fact.starts_with("size=")) size = number(value);
    if (fact.starts_with("modify=")) entry.info.modified_ms = fact_time_ms(value).value_or(0);
  }
  if (type.empty() || (type == "file" && !size)) return {};
  entry.info.size = size.value_or(0);
  entry.info.directory = type == "dir";
  entry.link = type.starts_with("os.unix=slink") || type.starts_with("os.unix=symlink");
  entry.special = type != "file" && !entry.info.directory && !entry.link;
  return checked(std::move(entry));
}

std::optional<Entry> parse_list_line(std::string_view line, std::int64_t now_ms) {
  const bool is_dos = !line.empty() && line[0] >= '0' && line[0] <= '9';
  return checked(is_dos ? parse_dos(line, now_ms) : parse_unix(line, now_ms));
}

}  // namespace outfall::ftp
