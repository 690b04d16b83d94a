#include <fmt/core.h>

#include "base/small_file.h"
#include "cli/execute.h"
#include "config/plugins.h"
#include "config/topology_file.h"
#include "config/variables.h"
#include "config/yaml.h"
#include "engine/engine.h"
#include "outfall/log.h"
#include "storm/jar.h"
#include "storm/paths.h"
#include "storm/shell_spout.h"

namespace outfall::cli {
namespace {

Topology read_shipped(const storm::Job& job, const std::string& root, Registry& registry) {
  Setting document = parse_yaml_file(read_small_file(job.file), job.file);
  substitute_variables(document, Arguments{.flags = job.flags}.texts(set_flag));
  storm::point_at_copies(document, root);
  take_plugins(document, registry, job.file);
  storm::check_data_places(document, job.may_use_local_disk);
  return build_topology(document, registry);
}

storm::Outcome run_shipped(const storm::Job& job, const std::string& root, const std::string& seat,
                           Registry registry) {
  Topology topology = read_shipped(job, root, registry);
  const std::string rejected = rejected_url(topology.state);
  // Storm may restart a worker at any time, and on any host.
  const Location state = open_store(topology.state, state_login(topology));
  const std::string ended = state / ("ended/" + seat);
  if (state.store->stat(ended)) {
    log::info("this topology has ended before, and is not run again");
    return {.ended = true};
  }

  bool signalled = false;
  const Exit exit =
      execute(std::move(topology), {.flags = job.flags}, registry, /*shared_ledger=*/false, {}, &signalled);
  if (signalled) return {};
  state.store->make_directories(ended);
  return {.ended = true,
          .error = exit == Exit::rejected ? "ended, but records were rejected; they are in " + rejected
                   : exit == Exit::failed
                       ? "ended, but part of a source could not be read; see the worker's log"
                       : ""};
}

Exit work_for_storm(const Arguments& /*arguments*/, Registry& registry) {
  std::string root;
  const storm::Job job = storm::settle_in(root);
  storm::serve_storm([&](const std::string& seat) { return run_shipped(job, root, seat, registry); });
  return Exit::done;
}

}  // namespace

Command storm_worker_command() {
  return {.name = storm::worker_command,
          .details = "What Storm runs for 'outfall submit'.",
          .run = work_for_storm};
}

}  // namespace outfall::cli
