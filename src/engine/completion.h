#pragma once

#include "engine/plan.h"
#include "ledger/run.h"

namespace outfall {

[[nodiscard]] bool completes_partitions(const Plan::Node& node);

// Has a sink mark the partitions that every split has passed and whose files are all published. With
// `drained`, this run has read its sources to their end, so a split with no backlog is idle at once.
void complete_partitions(const Plan& plan, const Plan::Node& sink, Run& run, bool drained);

}  // namespace outfall
