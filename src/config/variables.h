#pragma once

#include <functional>
#include <string>
#include <vector>

#include "outfall/options.h"

namespace outfall {

// Replaces ${name}, ${env:NAME} and ${file:PATH} in every value of a tree; $${ stands for a literal ${.
// `assignments` are the NAME=VALUE texts of --set, and each must be used. What is put in is never read again.
// `stand_in`, if given, answers in place of the environment and the files; it gets "env:NAME" or "file:PATH".
using StandInFor = std::function<std::string(const std::string& variable, const Setting& at)>;
void substitute_variables(Setting& tree, const std::vector<std::string>& assignments,
                          const StandInFor& stand_in = {});

}  // namespace outfall
