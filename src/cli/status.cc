#include "base/times.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/state.h"
#include "outfall/error.h"

namespace outfall::cli {
namespace {

const Option json_flag{.name = "json", .shape = Option::Shape::flag, .help = "Print JSON, with every split"};

Exit status(const Arguments& arguments, Registry& registry) {
  const bool json = arguments[json_flag].flag();
  State state = read_state(arguments, registry);
  Report report{.url = state.location.url(), .time_ms = now_ms(), .status = std::move(state.status)};
  report.add_ledger();
  for (const NamedSource& source : state.sources) {
    SpoutReport& spout = report.spouts[source.name];
    spout.addresses.push_back(source.address);
    try {
      for (const auto& [split, lag] : source.open(registry)->lag_along(spout.rest))
        spout.splits[split].lag = lag;
    } catch (const Error& error) {
      spout.lag_error = error.what();
    }
  }
  json ? write_report_json(report, print) : print(report_text(report));
  return Exit::done;
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Show positions, lag, the last commit, workers and their splits, the last error and rejects",
      .operands = {"STATE"},
      .details = state_help +
                 " It is only read, so this is safe beside running workers. The lag of a source "
                 "that needs credentials shows only with its topology file.",
      .flags = {{"Options", {json_flag, set_flag, user_flag, kerberos_option, tls_option}}},
      .examples = {"outfall status ./lake", "outfall status hdfs://localhost:9000/logs/access --user flume",
                   "outfall status access-logs.yaml --json"},
      .run = status};
}

}  // namespace outfall::cli
