#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_count(Registry& registry);

}  // namespace outfall
