#pragma once

#include "connectors/sql/sql_options.h"
#include "outfall/target.h"

namespace outfall::sql {

// `streams` are those that the bolt emits. Both must outlive the result.
[[nodiscard]] std::unique_ptr<Target> make_target(const SqlOptions& options,
                                                  const std::vector<Stream>& streams);

}  // namespace outfall::sql
