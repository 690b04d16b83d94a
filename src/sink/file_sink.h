#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the `files` bolt.
void register_file_sink(Registry& registry);

}  // namespace outfall
