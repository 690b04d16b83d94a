#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_select(Registry& registry);

}  // namespace outfall
