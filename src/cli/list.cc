#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/times.h"
#include "cli/nimbus_flags.h"
#include "cli/output.h"

namespace outfall::cli {
namespace {

const Option list_json_flag{.name = "json", .shape = Option::Shape::flag, .help = "Print JSON"};

struct Described : storm::Listed {
  std::vector<storm::Component> components;
};

std::string list_text(const std::vector<Described>& topologies) {
  std::size_t width = 4;
  for (const Described& topology : topologies) width = std::max(width, topology.name.size());
  std::string text;
  const auto add_row = [&](const auto& name, const auto& status, const auto& workers, const auto& uptime) {
    text += printable(fmt::format("{:<{}}  {:<11}  {:>7}  {}", name, width, status, workers, uptime)) + '\n';
  };
  add_row("NAME", "STATUS", "WORKERS", "UPTIME");
  for (const Described& topology : topologies) {
    add_row(topology.name, topology.status, topology.workers, show_duration(topology.uptime));
    for (const storm::Component& component : topology.components) {
      const std::string who = component.name + (component.place.empty() ? "" : " at " + component.place);
      for (const auto& [time_ms, cause] : component.errors) {
        text += printable(fmt::format("  {} {}: {}", show_time(time_ms), who, cause)) + '\n';
      }
    }
  }
  return text;
}

std::string list_json(const std::vector<Described>& topologies) {
  using Tree = nlohmann::ordered_json;
  Tree all = Tree::array();
  for (const Described& topology : topologies) {
    Tree errors = Tree::array();
    for (const storm::Component& component : topology.components) {
      for (const auto& [time_ms, cause] : component.errors) {
        errors.push_back({{"time", show_time(time_ms)},
                          {"component", component.name},
                          {"slot", component.place.empty() ? Tree() : Tree(component.place)},
                          {"message", cause}});
      }
    }
    all.push_back({{"name", topology.name},
                   {"id", topology.id},
                   {"status", topology.status},
                   {"workers", topology.workers},
                   {"uptime_seconds", topology.uptime.count()},
                   {"errors", errors}});
  }
  return all.dump(2, ' ', false, Tree::error_handler_t::replace) + '\n';
}

Exit list_topologies(const Arguments& arguments, Registry& /*registry*/) {
  storm::Nimbus nimbus = connect_to_nimbus(arguments);
  std::vector<Described> topologies;
  for (const storm::Listed& listed : nimbus.cluster().topologies) {
    Described& topology = topologies.emplace_back(Described{listed, nimbus.components(listed)});
    if (topology.status == "active" && !topology.components.empty() &&
        std::ranges::all_of(topology.components, &storm::Component::ended)) {
      topology.status = "ended";
    }
  }
  print(arguments[list_json_flag].flag() ? list_json(topologies) : list_text(topologies));
  return Exit::done;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "Show the topologies of a Storm cluster, and their workers' errors",
          .details =
              "A topology whose sources have ended shows as 'ended', and keeps its slots until it is killed.",
          .flags = {{"Options", {list_json_flag}}, nimbus_flags()},
          .examples = {"outfall list --storm nimbus:6627"},
          .run = list_topologies};
}

}  // namespace outfall::cli
