#pragma once

#include <string>
#include <vector>

#include "schema/type.h"

namespace outfall::schema {

struct NameRules {
  bool identifiers = false;        // Only [A-Za-z_][A-Za-z0-9_]*.
  std::vector<std::string> taken;  // At the top, by partition keys that hold something else.
};

// The schema as files have it. A character that Hive cannot take becomes _, and a name that an earlier field
// has, in any letter case, gets _2, _3 and so on. So fields that are added at the end rename no others. Adds
// a sentence to `renamed` for each change.
[[nodiscard]] Type with_column_names(Type schema, const NameRules& rules, std::vector<std::string>& renamed);

}  // namespace outfall::schema
