#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/mysql/server.h"
#include "connectors/mysql/table.h"

namespace outfall::mysql {

// How to SELECT a table's rows so that they make the same JSON as the binlog's do.
struct Selection {
  std::shared_ptr<const Table> table;
  std::string engine;
  std::string select;  // Up to where a condition would stand.
  std::string order;   // Empty if there is no key by which a reading could be broken off.

  // Empty for a view. The caller keeps the table from being altered.
  [[nodiscard]] static std::optional<Selection> of(Server& server, const TableName& name, bool typed_dates);
};

}  // namespace outfall::mysql
