#pragma once

#include <string>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall {

// With its quotes. A Failure unless it is UTF-8.
void append_json_string(std::string_view text, Buffer& out);
// Any bytes as a JSON string, for people to read: what is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_string(std::string_view bytes);

}  // namespace outfall
