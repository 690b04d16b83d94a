#pragma once

#include <string>
#include <vector>

#include "import/draft.h"

namespace outfall::importing {

// Adds to a kafka spout the `properties` that stand for those of a Java consumer, whose keys have no prefix.
// Returns the keys that only tuned it.
std::vector<std::string> add_consumer_properties(const Setting& java, Part& spout, Draft& draft);

// From a list with commas.
[[nodiscard]] Setting comma_list(const Setting& given, std::string key);

}  // namespace outfall::importing
