#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the built-in formats.
void register_formats(Registry& registry);

}  // namespace outfall
