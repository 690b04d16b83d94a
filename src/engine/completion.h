#pragma once

#include "engine/plan.h"
#include "engine/shuffle/traffic.h"
#include "ledger/run.h"

namespace outfall {

[[nodiscard]] bool completes_partitions(const Plan::Node& node);

// Has a sink mark the partitions that every split has passed and whose files are all published. With
// `drained`, this run has read its sources to their end, so a split with no backlog is idle at once.
// Behind a shuffle, a partition first spends the time between two calls, or more, in `quarantine`.
void complete_partitions(const Plan& plan, const Plan::Node& sink, Run& run, bool drained,
                         Quarantine* quarantine);

}  // namespace outfall
