#pragma once

#include <string_view>

#include "outfall/registry.h"

namespace outfall {

// Adds `unique`, which is the default, and `template`.
void register_file_names(Registry& registry);

[[nodiscard]] bool is_default_name(std::string_view name);

}  // namespace outfall
