#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the `files` spout.
void register_files_spout(Registry& registry);

}  // namespace outfall
