#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_mysql(Registry& registry);

}  // namespace outfall
