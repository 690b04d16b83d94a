#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "outfall/options.h"

namespace outfall {

// Text with {variables}.
struct Template {
  // Always one more than there are variables, each of which stands between two of these.
  std::vector<std::string> texts;
  std::vector<std::string> variables;

  // `setting` is whose fault a wrong text is.
  Template(const Setting& setting, std::string_view text);
};

}  // namespace outfall
