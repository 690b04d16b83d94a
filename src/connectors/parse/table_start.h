#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/parse/parse_options.h"

namespace outfall::parse {

// What a file's first lines say about its table.
struct TableStart {
  std::string delimiter;
  std::optional<std::string_view> header;  // It points into the lines.
  std::int64_t last_line = 0;              // Up to here there is no row: only `sep=`, a title or the header.
  bool rows_above_header = false;          // What stands above the header could also be rows.
};

// `head` is as `Split::head`.
[[nodiscard]] TableStart read_table_start(std::string_view head, const ParseOptions& options);

// For `Reads::rows`. The options must outlive it.
[[nodiscard]] RowsOfFile rows_of_tables(const ParseOptions& options);

// Whether a cell is a number or a date, which a column's name seldom is.
[[nodiscard]] bool is_number(std::string_view cell);

}  // namespace outfall::parse
