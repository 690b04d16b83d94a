#include "config/flags.h"

#include <algorithm>

#include "base/text.h"
#include "config/secrets.h"
#include "config/yaml.h"

namespace outfall {
namespace {

using Kind = Setting::Kind;

// key=value,key=value, flow YAML, or a word.
Setting read_map(const Setting& flag) {
  const std::string& text = flag.value;
  if (text.starts_with('{') || text.starts_with('[')) return parse_yaml_flag(text, flag.where);
  if (text.find('=') == std::string::npos) return flag;
  Setting map{.kind = Kind::map, .where = flag.where};
  for (const std::string& piece : split(text, ',')) {
    const std::size_t equals = piece.find('=');
    if (equals == std::string::npos && !map.items.empty()) {
      map.items.back().value += ',' + piece;
      continue;
    }
    const std::string key(trim(std::string_view(piece).substr(0, equals)));
    if (equals == std::string::npos || key.empty()) flag.refuse("expected key=value,key=value");
    map.items.push_back(Setting::of_text(key, piece.substr(equals + 1), flag.where + ": " + key));
  }
  return map;
}

void add_entries(Setting& map, const Setting& more) {
  for (const Setting& entry : more.entries()) {
    if (map[entry.key]) entry.refuse("is given twice");
    map.items.push_back(entry);
  }
}

}  // namespace

std::string flag_name(std::string_view option) {
  std::string name = "--" + std::string(option);
  std::ranges::replace(name, '_', '-');
  return name;
}

Setting read_flag(const Option& option, const std::vector<std::string>& texts) {
  using Shape = Option::Shape;
  const std::string where = flag_name(option.name);
  const bool is_list = option.shape == Shape::list || option.shape == Shape::maps;
  Setting result{.kind = is_list ? Kind::list : Kind::map, .where = where};
  for (const std::string& text : texts) {
    Setting given = Setting::of_text(option.name, text, where);
    // A plain value gives way to a policy with options of its own.
    const bool names_type = text.starts_with("{type:") || text.starts_with(R"({"type":)");
    if (option.shape == Shape::map || option.shape == Shape::maps || names_type) given = read_map(given);

    if (option.shape == Shape::list) {
      for (const std::string& piece : split(text, ',')) {
        result.items.push_back(Setting::of_text(option.name, std::string(trim(piece)), where));
      }
    } else if (option.shape == Shape::maps) {
      result.items.insert(result.items.end(), given.list().begin(), given.list().end());
    } else if (given.kind == Kind::map) {
      add_entries(result, given);
    } else if (texts.size() == 1) {
      result = std::move(given);
    } else {
      given.refuse("is given twice");
    }
  }
  result.key = option.name;
  hide_secrets(result);
  return result;
}

}  // namespace outfall
