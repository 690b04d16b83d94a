#include <dlfcn.h>

#include <filesystem>

#include "base/fail.h"
#include "base/modules.h"
#include "base/small_file.h"
#include "cli/execute.h"
#include "cli/nimbus_flags.h"
#include "cli/output.h"
#include "config/yaml.h"
#include "engine/engine.h"
#include "engine/shuffle/need.h"
#include "outfall/log.h"
#include "storm/jar.h"
#include "storm/paths.h"
#include "storm/preview.h"

namespace outfall::cli {
namespace {

const Option workers_flag{.name = "workers", .help = "How many workers Storm keeps running; by default 1"};
const Option ship_flag{.name = "ship",
                       .help = "A further file or directory for the workers; may be repeated"};
const Option shared_disk_flag{
    .name = "shared_disk",
    .shape = Option::Shape::flag,
    .help = "The topology's local paths are on a disk that every supervisor mounts"};

storm::Job job_of(const Arguments& arguments) {
  namespace fs = std::filesystem;
  const fs::path here = fs::current_path();
  const fs::path file = (here / arguments.operands[0]).lexically_normal();
  // What came through a pipe has no place of its own.
  const bool piped = !is_regular_file(file) || file.string().starts_with("/dev/");
  storm::Job job{.directory = here, .file = piped ? "topology.yaml" : file.lexically_relative(here)};
  for (const Option& flag : {set_flag, drain_flag, fresh_flag}) {
    if (arguments.flags.contains(flag.name)) job.flags[flag.name] = arguments.texts(flag);
  }
  return job;
}

Exit submit(const Arguments& arguments, Registry& registry) {
  const std::string& path = arguments.operands[0];
  const int workers =
      arguments[workers_flag] ? static_cast<int>(arguments[workers_flag].integer(1, 1000)) : 1;
  const std::string text = read_small_file(path);
  const storm::Preview preview =
      storm::preview(parse_yaml_file(text, path), path, arguments.texts(set_flag), registry,
                     [&](const Topology& topology) { const Engine graph_check(topology, registry, {}); });
  if (!preview.topology) {
    log::info("part of the topology depends on the workers' variables, and is left for them to check");
    dlopen(module_path("outfall-parquet.so").c_str(), RTLD_LAZY | RTLD_LOCAL);  // What is loaded is shipped.
  } else if (const std::string why = why_one_worker_only(*preview.topology); workers > 1 && !why.empty()) {
    arguments[workers_flag].refuse(why);
  }
  storm::Job job = job_of(arguments);
  auto files = storm::files_to_ship(preview.document, job.file, arguments.texts(ship_flag));

  storm::Nimbus nimbus = connect_to_nimbus(arguments);
  const storm::Cluster cluster = nimbus.cluster();
  job.may_use_local_disk = arguments[shared_disk_flag].flag() || cluster.hosts.size() <= 1;
  storm::check_data_places(preview.document, job.may_use_local_disk);
  const storm::Jar jar(job, text, std::move(files));
  nimbus.submit({preview.name, workers, preview.topology.value_or(Topology()).memory,
                 [&](const storm::Output& out) { jar.write(out); }});

  if (cluster.free_slots < workers) {
    log::warn(fmt::format("the cluster has {}, so workers wait for one or share a JVM",
                          count_of(cluster.free_slots, "free slot")));
  }
  tell(fmt::format("Submitted {} with {}; 'outfall list' shows their errors", preview.name,
                   count_of(workers, "worker")));
  return Exit::done;
}

}  // namespace

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Run a topology file on an Apache Storm cluster",
      .operands = {"TOPOLOGY"},
      .details =
          "Ships this program with its libraries, and the topology with its plug-ins and scripts. Storm "
          "places "
          "the workers and restarts those that die. ${env:NAME} and ${file:PATH} resolve on each worker.",
      .flags = {{"Options", {workers_flag, set_flag, drain_flag, fresh_flag, ship_flag, shared_disk_flag}},
                nimbus_flags()},
      .examples = {"outfall submit access-logs.yaml --storm nimbus:6627 --workers 3"},
      .run = submit};
}

}  // namespace outfall::cli
