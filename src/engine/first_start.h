#pragma once

#include "engine/destinations.h"
#include "ledger/run.h"

// Guards against landing everything a second time because a name has changed or the state is lost.
namespace outfall {

// A usage Error if the ledger is empty while a destination holds another ledger's output. Only reads.
void refuse_foreign_output(const Layout& layout, Destinations& destinations);

// A usage Error if the plan has a spout that the ledger lacks, and the ledger one that the plan lacks.
void refuse_renamed_spout(const Plan& plan, Run& run);

// Adds the plan's sources to the ledger, unless it has them.
void record_sources(const Plan& plan, Run& run);

}  // namespace outfall
