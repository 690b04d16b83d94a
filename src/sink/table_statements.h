#pragma once

#include <string>
#include <vector>

#include "format/tabular.h"
#include "sink/table_layout.h"
#include "store/store.h"

namespace outfall {

// The directories at that depth below `root`, relative to it and each with a slash at its end. A level that
// is always the same is taken to be there.
[[nodiscard]] std::vector<std::string> directories_at(const Location& root,
                                                      const std::vector<TableLayout::Level>& levels);

// The SQL that creates a table and registers its partitions. `name` is quoted. It lists the directory only if
// its partitions are not all named key=value.
[[nodiscard]] std::string table_statements(const std::string& name, const Location& directory,
                                           TableClause clause,
                                           const std::vector<TableLayout::Level>& partitions);

}  // namespace outfall
