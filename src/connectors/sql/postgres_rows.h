#pragma once

#include <span>

#include "connectors/sql/table.h"
#include "outfall/tuple.h"

// Rows in the forms that PostgreSQL reads in bulk.
namespace outfall::sql {

// One line of COPY's text format.
void append_copy_line(const Shape& shape, std::span<const Value> row, Buffer& out);
// For each column, a text[] in its binary form.
[[nodiscard]] std::vector<Buffer> to_text_arrays(const Shape& shape, std::span<const Value> values);

}  // namespace outfall::sql
