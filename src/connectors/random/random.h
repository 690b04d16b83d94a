#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_random(Registry& registry);

}  // namespace outfall
