#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the `kafka` spout.
void register_kafka(Registry& registry);

}  // namespace outfall
