#include "import/properties.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::importing {
namespace {

constexpr std::string_view blanks = " \t\f";

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return after_blanks(line);
}

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

char32_t take_unit(std::string_view& text, const std::string& place) {
  constexpr std::size_t digits = 4;
  unsigned unit = 0;
  const std::string_view hex = text.substr(0, digits);
  if (std::from_chars(hex.begin(), hex.end(), unit, 16).ptr != hex.begin() + digits)
    fail(Error::Kind::usage, "{}: \\u needs four hexadecimal digits; write a backslash as \\\\", place);
  text.remove_prefix(digits);
  return unit;
}

// After its \u. Java counts in UTF-16.
void take_character(std::string_view& text, const std::string& place, std::string& out) {
  char32_t code = take_unit(text, place);
  if (code >= 0xD800 && code < 0xDC00 && text.starts_with("\\u")) {
    text.remove_prefix(2);
    code = 0x10000 + ((code & 0x3FF) << 10) + (take_unit(text, place) & 0x3FF);
  }
  const int further = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(further == 0 ? code : (0xFF80 >> further) | (code >> (6 * further)));
  for (int n = further - 1; n >= 0; --n) out += static_cast<char>(0x80 | ((code >> (6 * n)) & 0x3F));
}

// Up to the first of `ends` that is not escaped.
std::string take_text(std::string_view& text, std::string_view ends, const std::string& place) {
  std::string out;
  while (!text.empty() && ends.find(text[0]) == std::string::npos) {
    const bool is_escape = text[0] == '\\' && text.size() > 1;
    const char c = text[is_escape ? 1 : 0];
    text.remove_prefix(is_escape ? 2 : 1);
    const std::size_t control = std::string_view("tnrf").find(c);
    if (is_escape && c == 'u') {
      take_character(text, place, out);
    } else {
      out += is_escape && control != std::string::npos ? "\t\n\r\f"[control] : c;
    }
  }
  if (!is_utf8(out) || out.find('\0') != std::string::npos)
    fail(Error::Kind::usage, "{}: is not UTF-8 text; save it as UTF-8", place);
  return out;
}

}  // namespace

Setting parse_properties(std::string_view text, const std::string& file) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  Setting map{.kind = Setting::Kind::map, .where = file};
  std::map<std::string, std::size_t> places;
  for (int number = 1; !text.empty(); ++number) {
    std::string line(take_line(text));
    if (line.empty() || line[0] == '#' || line[0] == '!') continue;
    const std::string place = fmt::format("{}:{}", file, number);
    for (; is_continued(line); ++number) {
      line.pop_back();
      line += take_line(text);
    }
    std::string_view rest = line;
    const std::string key = take_text(rest, "=: \t\f", place);
    rest = after_blanks(rest);
    if (rest.starts_with('=') || rest.starts_with(':')) rest = after_blanks(rest.substr(1));
    const std::size_t at = places.emplace(key, places.size()).first->second;
    map.items.resize(places.size());
    map.items[at] = Setting::of_text(key, take_text(rest, "", place), fmt::format("{}: {}", place, key));
  }
  return map;
}

}  // namespace outfall::importing
