#include "cli/dry_run.h"

#include <fmt/core.h>

#include "cli/cat.h"
#include "cli/execute.h"
#include "cli/output.h"
#include "engine/dry_run.h"
#include "engine/engine.h"
#include "sink/file_sink.h"

namespace outfall::cli {

bool is_dry_run(const Arguments& arguments) {
  const bool dry = arguments[dry_run_flag].flag();
  if (!dry && arguments[limit_flag]) arguments[limit_flag].refuse("is for --dry-run");
  return dry;
}

Exit dry_run(Topology topology, const Arguments& arguments, const Registry& registry, bool shared_ledger) {
  const std::size_t limit = arguments[limit_flag] ? arguments[limit_flag].integer(1, 10'000) : 20;
  for (SpoutSpec& spout : topology.spouts) spout.parallelism = 1;
  topology.max_rejects.count = UINT64_MAX;

  Previews previews;
  std::vector<Location> directories;
  const auto writes_to_memory = [&](const Plan::Node& node) {
    const std::optional<Location> directory = keep_files_in_memory(*node.op);
    if (directory) directories.push_back(*directory);
    return directory.has_value();
  };
  const Location ledger = copy_of_ledger(open_store(topology.state, state_login(topology)));
  Engine engine(std::move(topology), registry,
                {.drain = true, .fresh = arguments[fresh_flag].flag(), .shared_ledger = shared_ledger},
                {Purpose::dry_run,
                 [&](Plan& plan) { rehearse_plan(plan, limit, previews, writes_to_memory); }, ledger});
  engine.run();

  for (const auto& [place, lines] : previews.lines) {
    print(heading(place));
    for (const std::string& line : lines) print(line + '\n');
  }
  const Exit printed = print_records(directories, registry, /*headings=*/true);
  const Progress progress = engine.progress();
  tell(progress.records == 0
           ? "Dry run: there is nothing new to land."
           : fmt::format("Dry run of the next {}: {} rejected. Nothing was written.",
                         previews.records == 1 ? "record" : count_of(previews.records, "record"),
                         progress.rejected));
  if (progress.failures > 0) return Exit::failed;
  return progress.rejected > 0 ? Exit::rejected : printed;
}

}  // namespace outfall::cli
