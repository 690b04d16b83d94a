#pragma once

#include "store/store.h"

namespace outfall {

// Writes and removes a small hidden file in the directory, or in its nearest ancestor if it does not exist
// yet. Throws what landing there would.
void probe_writable(const Location& directory);

}  // namespace outfall
