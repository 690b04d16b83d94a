#pragma once

#include <string>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall {

[[nodiscard]] std::string base64(std::string_view bytes);
// As a JSON string, quotes included.
void append_base64(std::string_view bytes, Buffer& out);

}  // namespace outfall
