#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the `files` bolt and its built-in policies.
void register_file_sink(Registry& registry);

}  // namespace outfall
