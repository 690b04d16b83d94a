#pragma once

#include "connectors/sql/database.h"

namespace outfall::sql {

struct SqlOptions {
  explicit SqlOptions(const Setting& options);
  [[nodiscard]] static std::vector<Option> declare();

  [[nodiscard]] Column::Role role_of(std::string_view field) const;

  Server server;
  TableName table;
  std::vector<std::string> key;
  std::vector<std::string> add;
  std::vector<std::string> fields;  // Empty for all. Otherwise it has those of `key` and `add` too.
};

}  // namespace outfall::sql
