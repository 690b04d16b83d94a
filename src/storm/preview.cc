#include "storm/preview.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "config/plugins.h"
#include "config/topology_file.h"
#include "config/variables.h"
#include "outfall/error.h"
#include "storm/paths.h"

namespace outfall::storm {
namespace {

// Between them, these pass for a name, a number, a time, a size and each kind of URL.
constexpr std::array stand_in_forms{
    "{0}",          "{0}s",         "{0}MB",       "hdfs://h{0}/d",   "sftp://u@h{0}/d",
    "redis://h{0}", "kafka://h{0}", "http://h{0}", "mysql://u@h{0}/d"};

struct StandIn {
  std::string variable;
  std::string mark;  // A number that is unlikely in any other text.
  std::set<std::string> places;
  std::size_t form = 0;

  [[nodiscard]] bool explains(const std::string& fault) const {
    return fault.find(mark) != std::string::npos ||
           std::ranges::any_of(places,
                               [&](const std::string& place) { return fault.starts_with(place + ':'); });
  }
};

class Previewer {
 public:
  Previewer(const Setting& written, const std::string& path, const std::vector<std::string>& assignments,
            Registry& registry, const std::function<void(const Topology&)>& check)
      : written_(written), path_(path), assignments_(assignments), registry_(registry), check_(check) {}

  Preview run() {
    for (std::string fault; !(fault = attempt()).empty();) {
      StandIn* const blamed = blame(fault);
      if (blamed == nullptr && is_certain(fault)) throw Error(Error::Kind::usage, fault);
      if (blamed == nullptr || ++blamed->form == stand_in_forms.size()) break;
    }
    const Setting& name = result_.document["name"];
    result_.name = name.text();
    if (blame(result_.name) != nullptr)
      name.refuse("is needed before any worker runs, so it cannot come from ${env:} or ${file:}");
    return std::move(result_);
  }

 private:
  // Returns the fault, if there is one.
  std::string attempt() {
    result_ = {.document = written_};
    substitute_variables(
        result_.document, assignments_,
        [this](const std::string& variable, const Setting& at) { return stand_in(variable, at); });
    try {
      Setting document = result_.document;
      registry_ = built_in_;
      take_plugins(document, registry_, path_);
      Topology topology = build_topology(document, registry_);
      check_data_places(document, /*may_use_local_disk=*/true);
      check_(topology);
      result_.topology = std::move(topology);
      return {};
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::usage) throw;
      return error.what();
    }
  }

  std::string stand_in(const std::string& variable, const Setting& at) {
    auto found = std::ranges::find(stand_ins_, variable, &StandIn::variable);
    if (found == stand_ins_.end()) {
      found = stand_ins_.insert(found, {variable, fmt::format("{:06}", 701 + stand_ins_.size())});
    }
    found->places.insert(at.where);
    return fmt::format(fmt::runtime(stand_in_forms.at(found->form)), found->mark);
  }

  StandIn* blame(const std::string& fault) {
    const auto found =
        std::ranges::find_if(stand_ins_, [&](const StandIn& one) { return one.explains(fault); });
    return found == stand_ins_.end() ? nullptr : &*found;
  }

  // An option may be wrong only beside some kinds of URL, so each other stand-in gets its turn.
  bool is_certain(const std::string& fault) {
    for (StandIn& one : stand_ins_) {
      const std::size_t fitting = one.form;
      for (one.form = 0; one.form < stand_in_forms.size(); ++one.form) {
        const std::string other = attempt();
        if (other != fault && blame(other) == nullptr) return false;
      }
      one.form = fitting;
    }
    return true;
  }

  const Setting& written_;
  const std::string& path_;
  const std::vector<std::string>& assignments_;
  Registry& registry_;
  const std::function<void(const Topology&)>& check_;
  const Registry built_in_ = registry_;
  std::vector<StandIn> stand_ins_;
  Preview result_;
};

}  // namespace

Preview preview(const Setting& written, const std::string& path, const std::vector<std::string>& assignments,
                Registry& registry, const std::function<void(const Topology&)>& check) {
  return Previewer(written, path, assignments, registry, check).run();
}

}  // namespace outfall::storm
