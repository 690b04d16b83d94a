#include "import/java.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cstdlib>

#include "base/text.h"

namespace outfall::importing {
namespace {

using Names = std::map<std::string, std::string, std::less<>>;

// Empty if it does not tell.
std::string zone_of_this_machine() {
  std::string name;
  if (const char* variable = std::getenv("TZ")) {
    name = variable[0] == ':' ? variable + 1 : variable;
    if (name.empty()) return "UTC";
  }
  if (name.empty() || name == "/etc/localtime") {
    std::array<char, 256> link{};
    if (access("/etc/localtime", F_OK) != 0) return "UTC";
    name.assign(link.data(), std::max<ssize_t>(readlink("/etc/localtime", link.data(), link.size()), 0));
  }
  constexpr std::string_view folder = "zoneinfo/";
  if (const std::size_t at = name.find(folder); at != std::string::npos) name.erase(0, at + folder.size());
  return name == "Etc/UTC" ? "UTC" : name;
}

}  // namespace

std::string re2_pattern(const Setting& pattern, bool for_records) {
  std::string out;
  bool in_class = false;
  for (std::string_view rest = pattern.text(); !rest.empty();) {
    std::size_t size = 1;
    if (rest.starts_with("\\Q")) {
      size = rest.find("\\E");
    } else if (rest[0] == '\\') {
      size = 2;
    } else if (rest.starts_with("${")) {
      size = rest.find('}');
    } else if (in_class) {
      if (rest[0] == '[' || rest.starts_with("&&"))
        pattern.refuse("RE2 has no class within a class; write it as one [...]");
      in_class = rest[0] != ']';
    } else if (rest[0] == '[') {
      in_class = true;
    } else if (rest[0] == '$' && for_records) {
      out += "\\r?\\n?";
    } else if (rest.starts_with("(?<") && rest.size() > 3 && std::isalpha(rest[3]) != 0) {
      out += "(?P";
      rest.remove_prefix(2);
    }
    out += rest.substr(0, size);
    rest.remove_prefix(std::min(size, rest.size()));
  }
  return out;
}

std::string time_escapes(const Setting& pattern, bool for_reading) {
  static const Names both{{"yyyy", "%Y"}, {"yy", "%y"}, {"MM", "%m"},  {"MMM", "%b"},  {"MMMM", "%B"},
                          {"dd", "%d"},   {"HH", "%H"}, {"hh", "%I"},  {"mm", "%M"},   {"ss", "%S"},
                          {"a", "%p"},    {"Z", "%z"},  {"EEE", "%a"}, {"EEEE", "%A"}, {"E", "%a"}};
  static const Names written{{"M", "%-m"}, {"d", "%-d"}, {"H", "%-H"}, {"h", "%-I"}, {"DDD", "%j"}};
  static const Names read{{"M", "%m"}, {"d", "%d"},   {"H", "%H"},  {"h", "%I"},   {"m", "%M"},
                          {"s", "%S"}, {"SSS", "%f"}, {"ZZ", "%z"}, {"YYYY", "%Y"}};
  const Names& own = for_reading ? read : written;
  std::string out;
  bool quoted = false;
  for (std::string_view rest = pattern.text(); !rest.empty();) {
    std::size_t size = 1;
    if (rest.starts_with("''")) {
      out += '\'';
      size = 2;
    } else if (rest[0] == '\'') {
      quoted = !quoted;
    } else if (quoted || std::isalpha(static_cast<unsigned char>(rest[0])) == 0) {
      out.append(rest[0] == '%' ? 2 : 1, rest[0]);
    } else {
      size = std::min(rest.find_first_not_of(rest[0]), rest.size());
      const std::string letters(rest.substr(0, size));
      if (!both.contains(letters) && !own.contains(letters))
        pattern.refuse(fmt::format("no time escape stands for '{}'", letters));
      out += (both.contains(letters) ? both : own).at(letters);
    }
    rest.remove_prefix(size);
  }
  return out;
}

std::string zone_name(const Setting& id) {
  // Java's own, which the tz database lacks or reads differently.
  static const Names short_ids{{"PST", "America/Los_Angeles"}, {"CST", "America/Chicago"},
                               {"CTT", "Asia/Shanghai"},       {"JST", "Asia/Tokyo"},
                               {"IST", "Asia/Kolkata"},        {"ECT", "Europe/Paris"},
                               {"AET", "Australia/Sydney"},    {"BET", "America/Sao_Paulo"}};
  const std::string& text = id.text();
  if (short_ids.contains(text)) return short_ids.at(text);
  if (!text.starts_with("GMT+") && !text.starts_with("GMT-")) return text;
  std::string digits = text.substr(4);
  std::erase(digits, ':');
  const std::int64_t offset = parse_integer(digits).value_or(-1) * (digits.size() <= 2 ? 100 : 1);
  if (offset < 0 || offset % 100 != 0)
    id.refuse("is no whole hour from UTC; name the zone, such as Asia/Kolkata");
  // These zones count westwards.
  return fmt::format("Etc/GMT{}{}", text[3] == '+' ? '-' : '+', offset / 100);
}

std::string codec_name(const Setting& codec) {
  std::string name = lower_case(codec.text().substr(codec.value.rfind('.') + 1));
  if (name.ends_with("codec")) name.resize(name.size() - 5);
  return name == "default" ? "deflate" : name == "zstandard" ? "zstd" : name;
}

Setting default_zone(const Request& request, const Setting& user, Draft& draft) {
  if (request.time_zone) return text_at(request.time_zone, "time_zone", zone_name(request.time_zone));
  const std::string name = zone_of_this_machine();
  if (name.empty()) user.refuse("is in the old machine's time zone; name that with --time-zone");
  draft.check(user,
              fmt::format("Times were in the old machine's zone, and this machine's is {}. If they differ, "
                          "import again with --time-zone",
                          name));
  return Setting::of_text("time_zone", name, place_of(user) + ": this machine's time zone (see --time-zone)");
}

Setting hadoop_url(const Setting& origin, std::string key, const std::string& path, Draft& draft) {
  if (path.starts_with("${") || path.find(":/") != std::string::npos)
    return text_at(origin, std::move(key), path);
  if (!path.starts_with('/')) origin.refuse("is relative to a user's home in HDFS; write the whole path");
  draft.check(
      origin,
      "A path names no NameNode, so it is in fs.defaultFS: set HADOOP_CONF_DIR. If the old tool had no "
      "Hadoop configuration, it wrote to the local disk: then write file:// for hdfs://");
  return text_at(origin, std::move(key), "hdfs://" + path);
}

std::string literal_in_template(const Setting& origin, std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '{' && !out.ends_with('$')) origin.refuse("a { cannot be part of a folder's or a file's name");
    out.append(c == '%' ? 2 : 1, c);
  }
  return out;
}

}  // namespace outfall::importing
