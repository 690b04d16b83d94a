#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/parse/parse_options.h"
#include "outfall/error.h"

namespace outfall::parse {

using Cells = std::span<const std::string_view>;

class UnclosedQuote : public Failure {
 public:
  using Failure::Failure;
};

// Cuts a row into cells: for csv as RFC 4180 says, and for delimited at each delimiter.
class CellSplitter {
 public:
  explicit CellSplitter(const ParseOptions& options)
      : delimiter_(options.delimiter), quotes_(options.format == Format::csv) {}

  // The cells, or at least the first `enough`. They point into the row or, if a quote was doubled, into
  // `arena`; the span lasts until the next call. A Failure for a row that is malformed.
  Cells split(std::string_view row, Block& arena, std::size_t enough = SIZE_MAX);
  // Whether a line can be the last of a row whose quoted cell began on an earlier one.
  [[nodiscard]] bool ends_quoted_cell(std::string_view line, Block& arena);
  // For a reason: names a usual separator, other than the delimiter, that the text holds. Else empty.
  [[nodiscard]] std::string other_separator(std::string_view text) const;

 private:
  std::string_view take_plain(std::string_view& rest) const;
  std::string_view take_quoted(std::string_view& rest, Block& arena);

  std::string_view delimiter_;
  bool quotes_;
  std::vector<std::string_view> cells_;
  Buffer unquoted_;
};

}  // namespace outfall::parse
