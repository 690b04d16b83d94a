#pragma once

#include <string>

namespace outfall {

// A local file or pipe of at most 256 KB. Anything else is a usage Error that names the path.
[[nodiscard]] std::string read_small_file(const std::string& path);

}  // namespace outfall
