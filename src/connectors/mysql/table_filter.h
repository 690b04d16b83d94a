#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/table.h"

namespace outfall::mysql {

// DATABASE.TABLE, each part with a shell's wildcards. None of those matches the server's own databases.
using Patterns = std::vector<std::string>;

[[nodiscard]] TableName parts_of(const std::string& pattern);
// A name with no table stands for any table of its database.
[[nodiscard]] bool matches(const Patterns& patterns, const TableName& name);

// The tables whose changes land: those that every list matches. There are several lists only between a
// change of `tables` and the moment when the tables that it adds are listed for their snapshot.
struct TableFilter {
  std::vector<Patterns> lists;

  [[nodiscard]] bool watches(const TableName& name) const;
};

}  // namespace outfall::mysql
