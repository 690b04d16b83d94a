#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds `lines`, `delimited`, `csv` and `json`.
void register_formats(Registry& registry);

}  // namespace outfall
