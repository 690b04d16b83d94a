#pragma once

#include <string>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall {

[[nodiscard]] std::string base64(std::string_view bytes);
// As a JSON string, quotes included.
void append_base64(std::string_view bytes, Buffer& out);
// Appends the bytes. False if it is not base64.
[[nodiscard]] bool read_base64(std::string_view text, Buffer& out);

}  // namespace outfall
