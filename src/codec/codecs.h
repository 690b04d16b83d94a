#pragma once

#include "outfall/registry.h"

namespace outfall {

// Adds the built-in codecs, and those of the LZO plug-in if it is installed.
void register_codecs(Registry& registry);

}  // namespace outfall
