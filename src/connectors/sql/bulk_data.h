#pragma once

#include <span>

#include "connectors/sql/table.h"
#include "outfall/tuple.h"

// Rows in the forms that databases read in bulk.
namespace outfall::sql {

// The tab-separated text of COPY, which LOAD DATA reads too if no column is binary.
class TabLines {
 public:
  TabLines(const Shape& shape, std::span<const Value> values) : shape_(shape), values_(values) {}

  // Some whole lines, until the next call; empty at the end.
  [[nodiscard]] std::string_view next();

 private:
  const Shape& shape_;
  std::span<const Value> values_;
  Buffer piece_;
};

// For each column, a PostgreSQL text[] in its binary form.
[[nodiscard]] std::vector<Buffer> to_text_arrays(const Shape& shape, std::span<const Value> values);

}  // namespace outfall::sql
