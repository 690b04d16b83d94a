#pragma once

#include "store/store.h"

namespace outfall {

// Writes and removes a small hidden file in the directory, or in its nearest ancestor if it does not exist
// yet. Throws what landing there would.
void probe_writable(const Location& directory);

// The same, and also for a directory that is made as a run makes its own, which a gateway cannot do.
void probe_state(const Location& state);

}  // namespace outfall
