#pragma once

#include "connectors/sql/table.h"
#include "outfall/tuple.h"

namespace outfall::sql {

// The value in a form that the column stores without loss, if the database takes it at all. A Failure if the
// database would cut, round or reinterpret it. New text is kept in `arena`.
[[nodiscard]] Value fit(const Value& value, const Column& column, Block& arena);

}  // namespace outfall::sql
