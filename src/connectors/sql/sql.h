#pragma once

#include "outfall/registry.h"

namespace outfall {

void register_sql(Registry& registry);

}  // namespace outfall
