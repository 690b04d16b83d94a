#include "import/import.h"

#include <algorithm>
#include <set>

#include "base/small_file.h"
#include "base/text.h"
#include "config/secrets.h"
#include "config/topology_file.h"
#include "import/flume.h"
#include "import/flux.h"

namespace outfall::importing {
namespace {

// Flume's keys all start with an agent's name and a dot.
bool is_flux(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  const std::vector<std::string> lines = split(text, '\n');
  return std::ranges::any_of(lines, [](const std::string& line) {
    static const std::set<std::string_view> keys{"spouts", "bolts", "includes", "topologySource",
                                                 "components"};
    return keys.contains(trim(std::string_view(line).substr(0, line.find(':')))) &&
           line.find(':') != std::string::npos;
  });
}

// For the checks, which must pass wherever the import is run: gives each variable a value that fits most
// options, and the default file system a name.
class StandIns {
 public:
  void apply(Setting& setting) {
    std::string& text = setting.value;
    for (std::size_t start = 0; (start = text.find("${")) != std::string::npos;) {
      const std::size_t end = text.find('}', start);
      if (end == std::string::npos || end == start + 2) setting.refuse("has a ${ that is no variable");
      const std::string number = std::to_string(
          numbers_.emplace(text.substr(start + 2, end - start - 2), numbers_.size() + 1).first->second);
      const bool is_url = start == 0 && (setting.key == "url" || setting.key == "move");
      text.replace(start, end + 1 - start,
                   setting.key == "time_zone" ? "UTC"
                   : is_url                   ? "/" + number
                                              : number);
    }
    if (text.starts_with("hdfs:///")) text.insert(std::string_view("hdfs://").size(), "default.invalid");
    for (Setting& item : setting.items) apply(item);
  }

  // Those that `run` needs --set for.
  [[nodiscard]] std::vector<std::string> flags() const {
    std::vector<std::string> flags;
    for (const auto& [name, number] : numbers_) {
      if (!name.starts_with("env:")) flags.push_back("--set " + name + "=...");
    }
    return flags;
  }

 private:
  std::map<std::string, std::size_t> numbers_;
};

Setting own_options_of(Setting component, const std::vector<Option>& common) {
  std::erase_if(component.items, [&](const Setting& entry) {
    return std::ranges::count(common, entry.key, &Option::name) > 0;
  });
  return component;
}

void validate(Draft& draft, const Registry& registry, const std::function<void(Topology)>& check_graph) {
  Setting document = draft.document();
  StandIns stand_ins;
  if (!draft.attempt([&] { stand_ins.apply(document); })) return;
  if (const auto flags = stand_ins.flags(); !flags.empty())
    draft.check({}, "The topology has variables. Run it with " + join(flags, " "));

  // One by one, since a whole topology stops at its first fault.
  for (const Setting& spout : document["spouts"].items)
    draft.attempt(
        [&] { std::ignore = registry.make_source(spout["type"], own_options_of(spout, spout_options())); });
  for (const Setting& bolt : document["bolts"].items)
    draft.attempt(
        [&] { std::ignore = registry.make_operator(bolt["type"], own_options_of(bolt, bolt_options())); });
  if (!draft.errors.empty() || !draft.attempt([&] { check_graph(build_topology(document, registry)); })) {
    // The graph's faults name a component, and no line.
    for (std::string& error : draft.errors) {
      if (line_of({.where = error}) > 0) continue;
      for (const Setting* parts : {&document["bolts"], &document["spouts"]}) {
        for (const Setting& part : parts->items) {
          if (line_of({.where = error}) == 0 && error.find('\'' + part.key + '\'') != std::string::npos)
            error.insert(0, place_of(part) + ": ");
        }
      }
    }
  }
}

}  // namespace

Result import_file(const Request& request, const Registry& registry,
                   const std::function<void(Topology)>& check_graph) {
  for (const auto& [name, value] : request.values) hide_secrets(name, value);
  const std::string text = read_small_file(request.file);
  Draft draft;
  draft.top.origin.where = request.file;
  is_flux(text) ? translate_flux(request, text, draft) : translate_flume(request, text, registry, draft);
  validate(draft, registry, check_graph);

  Result result;
  std::set<std::string> seen;
  for (const std::string& error : draft.errors) {
    if (seen.insert(error).second) result.errors.push_back(error);
  }
  std::ranges::stable_sort(result.errors, {},
                           [](const std::string& error) { return line_of({.where = error}); });
  if (!result.errors.empty()) return result;
  result.topology = draft.yaml();
  for (const auto& [origin, words] : draft.checks)
    result.checks.push_back((origin.where.empty() ? request.file : place_of(origin)) + ": " + words);
  return result;
}

}  // namespace outfall::importing
