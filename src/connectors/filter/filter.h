#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_filter(Registry& registry);

}  // namespace outfall
