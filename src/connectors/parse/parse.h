#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_parse(Registry& registry);

}  // namespace outfall
