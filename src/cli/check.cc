#include <fmt/core.h>

#include "cli/command.h"
#include "cli/output.h"
#include "config/topology_file.h"
#include "engine/engine.h"

namespace outfall::cli {
namespace {

Exit check(const Arguments& arguments, Registry& registry) {
  Topology topology = read_topology(arguments.operands[0], arguments.texts(set_flag), registry);
  const std::string verdict = fmt::format("{} is ready to run: {}, {}, state in {}", topology.name,
                                          count_of(topology.spouts.size(), "spout"),
                                          count_of(topology.bolts.size(), "bolt"), topology.state);
  Engine(std::move(topology), registry, {}).check();
  print(printable(verdict) + '\n');
  return Exit::done;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Validate a topology file, then try each address and permission",
          .operands = {"TOPOLOGY"},
          .details =
              "Lands nothing and leaves nothing behind. Exits with 2 if the file is wrong, and with 1 if a "
              "server is unreachable or refuses.",
          .flags = {{"Options", {set_flag}}},
          .examples = {"outfall check access-logs.yaml", "outfall check access-logs.yaml --set dest=./lake"},
          .run = check};
}

}  // namespace outfall::cli
