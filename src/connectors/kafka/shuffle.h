#pragma once

#include "outfall/registry.h"

namespace outfall::kafka {

[[nodiscard]] ComponentType<Shuffle> shuffle_type();

}  // namespace outfall::kafka
