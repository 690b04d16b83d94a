#pragma once

#include "connectors/sql/sql_options.h"
#include "outfall/target.h"

namespace outfall::sql {

// Reads the batch for the columns that hold all of it. There are none if no row has a field to write.
[[nodiscard]] Table design_table(JournalBatch& batch, const SqlOptions& options, const Database& database);

}  // namespace outfall::sql
