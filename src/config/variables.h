#pragma once

#include <string>
#include <vector>

#include "outfall/options.h"

namespace outfall {

// Replaces ${name}, ${env:NAME} and ${file:PATH} in every value of a tree; $${ stands for a literal ${.
// `assignments` are the NAME=VALUE texts of --set, and each must be used. What is put in is never read again.
void substitute_variables(Setting& tree, const std::vector<std::string>& assignments);

}  // namespace outfall
