#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the `kafka` spout and the `kafka` bolt.
void register_kafka(Registry& registry);

}  // namespace outfall
