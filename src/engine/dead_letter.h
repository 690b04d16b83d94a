#pragma once

#include <string>
#include <string_view>

#include "outfall/tuple.h"

namespace outfall {

// A rejected record as one line of JSON, with its original bytes, its position and the reason.
[[nodiscard]] std::string dead_letter(const Tuple& tuple, std::string_view component,
                                      std::string_view reason);

}  // namespace outfall
