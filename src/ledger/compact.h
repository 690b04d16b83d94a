#pragma once

#include "ledger/run.h"

namespace outfall {

// Writes a snapshot, so that start-up does not grow with history. Then moves the entries that every run
// has read and a snapshot covers into one file under history/, which keeps the audit trail.
void compact(Run& self);

}  // namespace outfall
