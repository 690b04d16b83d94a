#pragma once

#include <string>

#include "outfall/registry.h"

namespace outfall::cli {

// For editors, from the declarations of the options.
[[nodiscard]] std::string topology_json_schema(const Registry& registry);

}  // namespace outfall::cli
