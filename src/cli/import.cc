#include "import/import.h"

#include "base/fail.h"
#include "cli/command.h"
#include "cli/output.h"
#include "engine/engine.h"

namespace outfall::cli {
namespace {

const Option agent_flag{.name = "agent", .help = "Which Flume agent, if the file has several"};
const Option old_zone_flag{.name = "time_zone",
                           .help = "The old tool's default time zone; by default this machine's"};
const Option flume_version_flag{
    .name = "flume_version",
    .help = "Such as 1.9. Before 1.11, the default, a Kafka record's time was its arrival"};
const Option filter_flag{.name = "filter", .help = "The properties file that Flux's own --filter was given"};
const Option value_flag{
    .name = "set",
    .help = "NAME=VALUE, for ${NAME} in the file, which otherwise stays a variable; may be repeated"};

Exit import_topology(const Arguments& arguments, Registry& registry) {
  importing::Request request{arguments.operands[0], arguments[agent_flag], arguments[old_zone_flag],
                             arguments[flume_version_flag], arguments[filter_flag]};
  for (const std::string& assignment : arguments.texts(value_flag)) {
    const std::size_t sign = assignment.find('=');
    if (sign == 0 || sign == std::string::npos) fail(Error::Kind::usage, "--set: expected NAME=VALUE");
    request.values[assignment.substr(0, sign)] = assignment.substr(sign + 1);
  }
  const importing::Result result = importing::import_file(
      request, registry, [&](Topology topology) { const Engine checked(std::move(topology), registry, {}); });
  for (const std::string& error : result.errors) tell_error(error);
  for (const std::string& check : result.checks) tell(check);
  print(result.topology);
  return result.errors.empty() ? Exit::done : Exit::usage;
}

}  // namespace

Command import_command() {
  return {
      .name = "import",
      .summary = "Print a Flume agent's properties or a Storm Flux file as a topology",
      .operands = {"FILE"},
      .details =
          "The topology lands the same bytes in the same folders, and goes on where the old tool stopped. "
          "Connects to no server. Names each line that cannot be translated, and then exits with 2.",
      .flags = {{"Options", {agent_flag, flume_version_flag, filter_flag, old_zone_flag, value_flag}}},
      .examples = {"outfall import flume.conf > access-logs.yaml",
                   "outfall import flume.conf --agent tier1 --flume-version 1.9",
                   "outfall import flux.yaml --filter production.properties"},
      .run = import_topology};
}

}  // namespace outfall::cli
