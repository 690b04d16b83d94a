#include "import/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/server_url.h"
#include "base/text.h"
#include "config/secrets.h"

namespace outfall::importing {
namespace {

using Kind = Setting::Kind;

constexpr std::size_t page_width = 110;

// Where "FILE:LINE: KEY" has its line number.
std::pair<std::size_t, std::size_t> find_line_number(std::string_view where) {
  for (std::size_t colon = where.find(':'); colon != std::string::npos; colon = where.find(':', colon + 1)) {
    const std::size_t end = std::min(where.find_first_not_of("0123456789", colon + 1), where.size());
    if (end > colon + 1 && (end == where.size() || where[end] == ':')) return {colon + 1, end};
  }
  return {where.size(), where.size()};
}

std::string secret_variable(std::string_view name) {
  std::string variable;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0 || !variable.empty())
      variable += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  }
  return "${env:" + variable + '}';
}

void take_out_secret(std::string_view name, std::string& text) {
  if (text.starts_with("${") && text.find('}') + 1 == text.size()) return;
  const std::size_t sign = text.find('=');
  const std::size_t url = text.find("://");
  if (looks_secret(name)) {
    text = secret_variable(name);
  } else if (sign != std::string::npos && looks_secret(text.substr(0, sign))) {
    text = text.substr(0, sign + 1) + secret_variable(text.substr(0, sign));
  } else if (url != std::string::npos) {
    const std::string_view password = password_in(std::string_view(text).substr(url + 3));
    if (password.empty() || password.starts_with("${")) return;
    text.replace(password.data() - text.data(), password.size(),
                 secret_variable(std::string(name) + "_password"));
  }
}

bool is_control(unsigned char c) { return c < ' ' || c == 0x7f; }

std::string scalar(const std::string& text, bool in_brackets) {
  const std::string_view safe = in_brackets ? "-_./" : "-_./:=%";
  const auto is_safe = [&](unsigned char c) {
    return std::isalnum(c) != 0 || safe.find(static_cast<char>(c)) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe) && text.find_first_of("-.%:=") != 0 &&
      !text.ends_with(':') && lower_case(text) != "null")
    return text;
  // Regular expressions read best with their backslashes as they are.
  if (text.find('\\') != std::string::npos && text.find('\'') == std::string::npos &&
      std::ranges::none_of(text, is_control))
    return '\'' + text + '\'';
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c == '\n'       ? "\\n"
              : c == '\t'     ? "\\t"
              : is_control(c) ? fmt::format("\\x{:02x}", static_cast<int>(c))
                              : std::string(1, c);
  }
  return quoted + '"';
}

std::string on_one_line(const Setting& value, bool in_brackets) {
  if (value.kind == Kind::absent) return "null";
  if (value.kind == Kind::text) return scalar(value.value, in_brackets);
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Setting& item : value.items)
    items.push_back((value.kind == Kind::map ? scalar(item.key, true) + ": " : "") + on_one_line(item, true));
  return value.kind == Kind::map ? '{' + join(items, ", ") + '}' : '[' + join(items, ", ") + ']';
}

// A comment may quote the old file, whose line breaks must not end it.
void write_comment(std::string text, const std::string& indent, std::string& out) {
  std::ranges::replace_if(text, is_control, ' ');
  const std::string hang = text.starts_with("- ") ? "  " : "";
  std::string line = indent + '#';
  for (const std::string& word : split(text, ' ')) {
    if (line.size() + word.size() >= page_width && line.size() > indent.size() + 4)
      out += std::exchange(line, fmt::format("{}#{}", indent, hang)) + '\n';
    if (!word.empty()) line += ' ' + word;
  }
  out += line + '\n';
}

void write_option(const Setting& option, const std::string& remark, const std::string& indent,
                  std::string& out) {
  const std::string key = indent + scalar(option.key, true) + ':';
  const std::string line = key + ' ' + written(option);
  const bool remark_fits = !remark.empty() && line.size() + remark.size() + 4 <= page_width &&
                           std::ranges::none_of(remark, is_control);
  if (!remark.empty() && !remark_fits) write_comment(remark, indent, out);
  if (line.size() <= page_width || option.kind != Kind::map) {
    out += line + (remark_fits ? "  # " + remark : "") + '\n';
    return;
  }
  out += key + '\n';
  for (const Setting& entry : option.items) write_option(entry, {}, indent + "  ", out);
}

void write_parts(const std::string& title, const std::deque<Part>& parts, std::string& out) {
  out += '\n' + title + ':';
  for (const Part& part : parts) {
    out += '\n';
    for (const std::string& comment : part.comments) write_comment(comment, "  ", out);
    out += "  " + scalar(part.name, true) + ":\n";
    for (const Part::Line& line : part.lines) write_option(line.option, line.remark, "    ", out);
  }
}

}  // namespace

Setting text_at(const Setting& origin, std::string key, std::string value) {
  return Setting::of_text(std::move(key), std::move(value), origin.where);
}

Setting map_at(const Setting& origin, std::string key, std::vector<Setting> entries) {
  return {.kind = Kind::map, .key = std::move(key), .where = origin.where, .items = std::move(entries)};
}

Setting list_at(const Setting& origin, std::string key, const std::vector<std::string>& texts) {
  Setting list{.kind = Kind::list, .key = std::move(key), .where = origin.where};
  for (const std::string& text : texts) list.items.push_back(text_at(origin, list.key, text));
  return list;
}

Setting without_secrets(Setting value) {
  if (value.kind == Kind::text) take_out_secret(value.key, value.value);
  std::string flag;  // As in [--password, hunter2].
  for (Setting& item : value.items) {
    if (!flag.empty()) take_out_secret(flag, item.value);
    flag =
        value.kind == Kind::list && item.value.starts_with('-') && looks_secret(item.value) ? item.value : "";
    item = without_secrets(std::move(item));
  }
  return value;
}

std::string written(const Setting& value) { return on_one_line(value, false); }

std::string place_of(const Setting& setting) {
  return setting.where.substr(0, find_line_number(setting.where).second);
}

int line_of(const Setting& setting) {
  const auto [start, end] = find_line_number(setting.where);
  return static_cast<int>(parse_integer(setting.where.substr(start, end - start)).value_or(0));
}

std::string as_name(std::string_view text) {
  constexpr std::size_t longest = 90;
  std::string name;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || (c >= 0x80 && text.size() <= longest)) {
      name += static_cast<char>(c);
    } else if (!name.empty()) {
      name += c == '_' || c == '.' ? static_cast<char>(c) : '-';
    }
  }
  return name.empty() ? "unnamed" : name.substr(0, longest);
}

Part& Part::add(Setting option, std::string remark) {
  lines.push_back({std::move(option), std::move(remark)});
  return *this;
}

Part& Part::add(std::string key, std::string value, std::string remark) {
  return add(text_at(origin, std::move(key), std::move(value)), std::move(remark));
}

void Part::note_dropped(const std::vector<std::string>& names) {
  if (!names.empty()) comments.push_back("Dropped, as no record depends on it: " + join(names, ", ") + '.');
}

const Setting& Part::operator[](std::string_view key) const {
  static const Setting absent;
  const auto found = std::ranges::find_if(lines, [&](const Line& line) { return line.option.key == key; });
  return found == lines.end() ? absent : found->option;
}

Setting Part::options() const {
  Setting map = map_at(origin, name, {});
  for (const Line& line : lines) map.items.push_back(line.option);
  return map;
}

void Draft::refuse(const Setting& origin, std::string_view why) {
  attempt([&] { origin.refuse(why); });
}

void Draft::check(const Setting& origin, std::string text) {
  if (std::ranges::count(checks, text, &Finding::text) == 0) checks.push_back({origin, std::move(text)});
}

std::string Draft::free_name(std::string_view wish) const {
  std::string name = as_name(wish);
  for (int n = 2;
       std::ranges::count(spouts, name, &Part::name) + std::ranges::count(bolts, name, &Part::name) > 0; ++n)
    name = fmt::format("{}-{}", as_name(wish), n);
  return name;
}

Setting Draft::document() const {
  Setting document = top.options();
  for (const auto& [key, parts] : {std::pair("spouts", &spouts), std::pair("bolts", &bolts)}) {
    Setting& map = document.items.emplace_back(map_at(top.origin, key, {}));
    for (const Part& part : *parts) map.items.push_back(part.options());
  }
  return document;
}

std::string Draft::yaml() const {
  std::string out;
  for (const std::string& comment : top.comments) write_comment(comment, "", out);
  if (!checks.empty()) out += "#\n# Before the first run:\n";
  for (const auto& [origin, text] : checks) {
    const int line = line_of(origin);
    write_comment(fmt::format("- {}{}.", text, line > 0 ? fmt::format(" (line {})", line) : ""), "", out);
  }
  out += '\n';
  for (const Part::Line& line : top.lines) write_option(line.option, line.remark, "", out);
  write_parts("spouts", spouts, out);
  write_parts("bolts", bolts, out);
  return out;
}

}  // namespace outfall::importing
