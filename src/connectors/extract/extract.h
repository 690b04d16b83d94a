#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_extract(Registry& registry);

}  // namespace outfall
