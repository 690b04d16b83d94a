#pragma once

#include "connectors/sql/database.h"
#include "outfall/target.h"

namespace outfall::sql {

// Writes or refuses each tuple of the batch, within the database's transaction. With `chosen_fields`, it
// writes no others.
void load(JournalBatch& batch, Database& database, const Table& table,
          const std::vector<std::string>& chosen_fields);

}  // namespace outfall::sql
