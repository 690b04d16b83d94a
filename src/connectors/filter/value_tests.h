#pragma once

#include <functional>
#include <vector>

#include "outfall/options.h"

namespace outfall::filter {

// Each task makes its own.
using ValueTest = std::function<bool(const Value&)>;

// The keys of a condition that test its field, such as `eq` and `matches`.
[[nodiscard]] std::vector<Option> declare_value_tests();
// From one such key and its operand.
[[nodiscard]] ValueTest make_value_test(const Setting& test);

}  // namespace outfall::filter
