#pragma once

#include <string_view>

#include "store/store.h"

namespace outfall {

// A path on this machine. A relative one starts at the working directory.
[[nodiscard]] Location open_local(std::string_view path);

}  // namespace outfall
