#pragma once

#include <string>

namespace outfall {

// Where a shared library of our own is: beside the program or liboutfall, or else in ../lib/outfall.
[[nodiscard]] std::string module_path(const std::string& file_name);

}  // namespace outfall
