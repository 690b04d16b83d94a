#include "cli/dry_run.h"
#include "cli/execute.h"
#include "config/topology_file.h"

namespace outfall::cli {
namespace {

Exit run(const Arguments& arguments, Registry& registry) {
  Topology topology = read_topology(arguments.operands[0], arguments.texts(set_flag), registry);
  if (const Setting http = arguments[http_option]) topology.http = read_http(http);
  if (is_dry_run(arguments))
    return dry_run(std::move(topology), arguments, registry, /*shared_ledger=*/false);
  return execute(std::move(topology), arguments, registry, /*shared_ledger=*/false);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Run a topology file",
      .operands = {"TOPOLOGY"},
      .details =
          "TOPOLOGY is a YAML file of spouts and bolts. It runs until its sources end, or until SIGTERM or "
          "Ctrl-C, which commit and publish first. Running it again lands only what is new.",
      .flags = {{"Options",
                 {set_flag, drain_flag, fresh_flag, dry_run_flag, limit_flag, http_option, log_format_flag}}},
      .examples = {"outfall run access-logs.yaml",
                   "outfall run access-logs.yaml --set dest=hdfs://localhost:9000/logs --drain",
                   "outfall run access-logs.yaml --dry-run"},
      .run = run};
}

}  // namespace outfall::cli
