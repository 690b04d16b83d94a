#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sink/path_template.h"

namespace outfall {

// A partition template as Hive sees it: first the directories that name a table, such as {database}/{table},
// and then the partitions of that table.
struct TableLayout {
  struct Level {
    std::string key;  // Before its =. Empty if it has none.
    // What follows, with {fields} and time escapes.
    std::string value;

    [[nodiscard]] bool repeats_field() const { return value == '{' + key + '}'; }
  };

  TableLayout() = default;
  explicit TableLayout(const PathTemplate& path);

  // The directory of a partition's table: empty, or with a slash at its end.
  [[nodiscard]] std::string table_of(std::string_view partition) const;

  std::vector<Level> table;
  std::vector<Level> partitions;
};

}  // namespace outfall
