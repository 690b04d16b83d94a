#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "connectors/filter/members.h"
#include "outfall/options.h"

namespace outfall::filter {

// Each task makes its own.
using ValueTest = std::function<bool(const Value&)>;
// For an `in` that names a Redis key: the place that will hold its members whenever a tuple is tested.
using LookUp = std::function<const std::shared_ptr<const Members>&(const Setting& in)>;

// The keys of a condition that test its field, such as `eq` and `matches`.
[[nodiscard]] std::vector<Option> declare_value_tests();
// From one such key and its operand.
[[nodiscard]] ValueTest make_value_test(const Setting& test, const LookUp& look_up);

}  // namespace outfall::filter
