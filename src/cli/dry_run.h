#pragma once

#include "cli/command.h"
#include "outfall/topology.h"

namespace outfall::cli {

inline const Option dry_run_flag{.name = "dry_run",
                                 .shape = Option::Shape::flag,
                                 .help = "Show the first records and where they would go, and write nothing"};
inline const Option limit_flag{.name = "limit",
                               .help = "How many records of each spout --dry-run reads; by default 20"};

[[nodiscard]] bool is_dry_run(const Arguments& arguments);
// Runs the topology with its ledger and its files in memory. `shared_ledger` is that of RunOptions.
Exit dry_run(Topology topology, const Arguments& arguments, const Registry& registry, bool shared_ledger);

}  // namespace outfall::cli
