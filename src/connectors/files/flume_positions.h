#pragma once

#include "connectors/files/files_options.h"
#include "outfall/spout.h"

namespace outfall::files {

// For `start`: if the ledger has no position yet, commits those at which a Flume agent stopped reading.
void take_over_from_flume(const Options& options, SpoutContext& context);

}  // namespace outfall::files
