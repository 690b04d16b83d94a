#pragma once

#include "store/store.h"

namespace outfall {

// The same path in a new and empty store in memory, whose URLs are those of the real one. For dry runs.
[[nodiscard]] Location in_memory(const Location& real);

}  // namespace outfall
