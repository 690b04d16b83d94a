#include "import/flux_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/small_file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/yaml.h"
#include "import/properties.h"

namespace outfall::importing {
namespace {

// Flux replaces text before it parses it. A variable that stays is a plain word meanwhile.
class FluxVariables {
 public:
  explicit FluxVariables(const Request& request) {
    if (request.filter) {
      const std::string& path = request.filter.text();
      for (const Setting& entry : parse_properties(read_small_file(path), path).items)
        values_[entry.key] = entry.value;
    }
    for (const auto& [name, value] : request.values) values_[name] = value;
  }

  Setting parse(std::string_view text, const std::string& file) {
    std::string filled;
    for (std::size_t start = 0; (start = text.find("${")) != std::string::npos;) {
      const std::size_t end = text.find_first_of("}\n", start);
      const bool is_closed = end != std::string::npos && text[end] == '}';
      filled += text.substr(0, is_closed ? start : start + 2);
      if (is_closed) filled += value_of(std::string(text.substr(start + 2, end - start - 2)));
      text.remove_prefix(is_closed ? end + 1 : start + 2);
      if (filled.size() > max_expanded_bytes)
        Setting{.where = file}.refuse("its variables expand to too much");
    }
    Setting document = parse_yaml_file(filled.append(text), file);
    restore(document);
    return document;
  }

 private:
  static constexpr std::string_view mark = "__outfall_variable_";

  std::string value_of(const std::string& written_name) {
    const bool from_environment = written_name.starts_with("ENV-");
    const std::string name = written_name.substr(from_environment ? 4 : 0);
    if (!looks_secret(name)) {
      if (values_.contains(name)) return values_[name];
      if (const auto item = item_of_list(name)) return *item;
    }
    kept_.push_back((from_environment ? "${env:" : "${") + name + '}');
    return fmt::format("{}{}_", mark, kept_.size() - 1);
  }

  // NAME[1], of a value such as ["a", "b"].
  std::optional<std::string> item_of_list(const std::string& name) {
    const std::size_t open = name.find('[');
    if (open == std::string::npos || !name.ends_with(']') || !values_.contains(name.substr(0, open)))
      return {};
    const std::vector<std::string> items = parse_yaml_flag(values_[name.substr(0, open)], name).texts();
    const std::int64_t index = parse_integer(name.substr(open + 1, name.size() - open - 2)).value_or(-1);
    return index >= 0 && index < std::ssize(items) ? std::optional(items[index]) : std::nullopt;
  }

  void restore(Setting& setting) const {
    for (std::string* text : {&setting.key, &setting.value}) {
      for (std::size_t at = 0; (at = text->find(mark, at)) != std::string::npos; ++at) {
        const std::size_t end = text->find('_', at + mark.size());
        const std::int64_t index =
            parse_integer(text->substr(at + mark.size(), end - at - mark.size())).value_or(-1);
        if (end != std::string::npos && index >= 0 && index < std::ssize(kept_))
          text->replace(at, end + 1 - at, kept_[index]);
      }
    }
    for (Setting& item : setting.items) restore(item);
  }

  std::map<std::string, std::string> values_;
  std::vector<std::string> kept_;
};

// Flux looks in the working directory, or in the jar, whose resources stand beside the file in a project.
std::string included_path(const Setting& include, const std::string& including) {
  const Setting& file = include["file"];
  if (!file) include.refuse("needs 'file'");
  const std::string beside = including.substr(0, including.rfind('/') + 1);
  std::vector<std::string> places{beside + file.text().substr(file.value.starts_with('/') ? 1 : 0),
                                  beside + file.value.substr(file.value.rfind('/') + 1)};
  if (!include["resource"].flag()) places.insert(places.begin(), file.value);
  const auto found =
      std::ranges::find_if(places, [](const std::string& path) { return access(path.c_str(), F_OK) == 0; });
  if (found == places.end())
    file.refuse(fmt::format("'{}' is not there; put it beside {}", file.value, including));
  return *found;
}

void put(Setting& map, Setting entry, bool overrides) {
  const auto found = std::ranges::find(map.items, entry.key, &Setting::key);
  if (found == map.items.end()) {
    map.items.push_back(std::move(entry));
  } else if (overrides) {
    *found = std::move(entry);
  }
}

}  // namespace

FluxFile::FluxFile(const Request& request, std::string_view text, Draft& draft) {
  config = components = spouts = bolts = map_at(draft.top.origin, "", {});
  FluxVariables variables(request);
  const Setting document = variables.parse(text, request.file);
  merge(document, true, draft);
  for (const Setting& include : document["includes"].list()) {
    draft.attempt([&] {
      const std::string path = included_path(include, request.file);
      merge(variables.parse(read_small_file(path), path), include["override"].flag(), draft);
    });
  }
}

void FluxFile::merge(const Setting& document, bool overrides, Draft& draft) {
  for (const Setting& entry : document.entries()) {
    draft.attempt([&] {
      Setting* objects = entry.key == "components" ? &components
                         : entry.key == "spouts"   ? &spouts
                         : entry.key == "bolts"    ? &bolts
                                                   : nullptr;
      if (objects != nullptr) {
        for (Setting object : entry.list()) {
          if (!object["id"] || !object["className"]) object.refuse("each needs an id and a className");
          object.key = object["id"].text();
          put(*objects, std::move(object), overrides);
        }
      } else if (entry.key == "name") {
        if (overrides || !name) name = entry;
      } else if (entry.key == "config") {
        for (const Setting& setting : entry.entries()) put(config, setting, overrides);
      } else if (entry.key == "streams") {
        std::ranges::copy(entry.list(), std::back_inserter(streams));
      } else if (entry.key == "topologySource" || entry.key == "workerHooks") {
        entry.refuse("is Java code, which cannot be translated");
      } else if (entry.key != "includes") {
        entry.refuse("is no key of Flux; " + suggest(entry.key, {"name", "config", "includes", "components",
                                                                 "spouts", "bolts", "streams"}));
      }
    });
  }
}

const Setting& FluxObject::Call::argument(std::size_t index) const {
  if (index >= arguments.size()) name.refuse(fmt::format("'{}' needs more arguments", name.value));
  return arguments[index];
}

void FluxObject::Call::refuse_unknown() const {
  name.refuse(fmt::format("'{}' cannot be translated", name.value));
}

FluxObject::FluxObject(const Setting& definition, const FluxFile& file)
    : definition_(definition), file_(file) {}

bool FluxObject::is(std::string_view storm_class) const {
  return origin().is(fmt::format("org.apache.storm.{}", storm_class)) ||
         origin().is(fmt::format("backtype.storm.{}", storm_class));
}

FluxObject::Call FluxObject::creation() const {
  const bool by_factory = static_cast<bool>(definition_["factory"]);
  const auto arguments = definition_[by_factory ? "factoryArgs" : "constructorArgs"].list();
  return {by_factory ? definition_["factory"] : origin(), {arguments.begin(), arguments.end()}};
}

std::vector<FluxObject::Call> FluxObject::calls() const {
  std::vector<Call> calls;
  for (const Setting& property : definition_["properties"].list()) {
    if (!property["name"]) property.refuse("needs a name");
    std::string setter = "set" + property["name"].text();
    setter[3] = static_cast<char>(std::toupper(setter[3]));
    calls.push_back(
        {text_at(property["name"], "name", setter), {property["ref"] ? property : property["value"]}});
  }
  for (const Setting& method : definition_["configMethods"].list()) {
    if (!method["name"]) method.refuse("needs a name");
    calls.push_back({method["name"], {method["args"].list().begin(), method["args"].list().end()}});
  }
  return calls;
}

FluxObject FluxObject::referred_to(const Setting& reference) const {
  if (reference.kind != Setting::Kind::map || !reference["ref"]) reference.refuse("expected {ref: ID}");
  const Setting& id = reference["ref"];
  if (!file_.components[id.text()]) id.refuse(fmt::format("there is no component '{}'", id.value));
  return {file_.components[id.value], file_};
}

std::vector<std::string> FluxObject::fields_in(const Setting& argument) const {
  if (argument.kind != Setting::Kind::map) return argument.texts();
  const FluxObject fields = referred_to(argument);
  if (!fields.is("tuple.Fields")) fields.refuse_class("Fields");
  std::vector<std::string> names;
  for (const Setting& given : fields.creation().arguments)
    std::ranges::copy(given.texts(), std::back_inserter(names));
  return names;
}

void FluxObject::refuse_class(std::string_view expected) const {
  origin().refuse(fmt::format("{} cannot be translated; only Storm's {} can", origin().text(), expected));
}

}  // namespace outfall::importing
