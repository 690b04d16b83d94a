#pragma once

#include "outfall/registry.h"

namespace outfall {

// Every spout, bolt, codec and policy that comes with Outfall.
[[nodiscard]] Registry built_in_parts();

}  // namespace outfall
