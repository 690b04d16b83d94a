#pragma once

#include <functional>
#include <memory>
#include <string>

#include "outfall/options.h"
#include "outfall/policies.h"

namespace outfall {

// A record format with its options checked.
struct FormatChoice {
  std::string extension;
  std::vector<std::string> fields;  // What it reads of its input.
  std::function<std::unique_ptr<RecordFormat>(TaskContext&)> make;
};

// `format` is a name, or a map with `type` and that format's options. `newlines` is the sink's own option.
[[nodiscard]] FormatChoice choose_format(const Setting& format, const Setting& newlines);

}  // namespace outfall
