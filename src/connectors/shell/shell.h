#pragma once

#include "outfall/registry.h"

namespace outfall {

// The `shell` spout and bolt, which run programs that speak Storm's multilang protocol.
void register_shell(Registry& registry);

}  // namespace outfall
