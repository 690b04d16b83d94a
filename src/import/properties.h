#pragma once

#include <string>
#include <string_view>

#include "outfall/options.h"

namespace outfall::importing {

// Java's properties, as a map in the order of the file. Of two equal keys the later counts. Each `where` is
// "FILE:LINE: KEY". Only comments may be in another encoding than UTF-8.
[[nodiscard]] Setting parse_properties(std::string_view text, const std::string& file);

}  // namespace outfall::importing
