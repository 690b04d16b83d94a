#pragma once

#include "connectors/sql/database.h"

namespace outfall::sql {

// As `Database::describe`.
[[nodiscard]] std::optional<Table> describe_postgres_table(Database& database, const TableName& name);

}  // namespace outfall::sql
