#pragma once

#include <string>
#include <string_view>

namespace outfall {

// Any bytes as a JSON string, for people to read: what is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_string(std::string_view bytes);

}  // namespace outfall
