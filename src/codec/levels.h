#pragma once

#include <optional>
#include <string_view>

#include "base/fail.h"

namespace outfall {

// A codec's levels run from 1 to `highest`.
struct Levels {
  int usual;
  int highest;

  [[nodiscard]] int choose(std::string_view codec, std::optional<int> wanted) const {
    const int level = wanted.value_or(usual);
    if (level < 1 || level > highest) {
      fail(Error::Kind::usage, "{} has no level {}: its levels are 1 to {}", codec, level, highest);
    }
    return level;
  }
};

}  // namespace outfall
