#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/tuple.h"

namespace outfall::parse {

using Cells = std::span<const std::string_view>;

// What files are saved with, beside whatever the options say.
inline constexpr std::string_view usual_separators = "\t;|,";

// Cuts a row into cells: with `quotes` as RFC 4180 says, and otherwise at each delimiter.
class CellSplitter {
 public:
  CellSplitter(std::string delimiter, bool quotes) : delimiter_(std::move(delimiter)), quotes_(quotes) {}

  [[nodiscard]] const std::string& delimiter() const { return delimiter_; }

  // The cells, or at least the first `enough`. They point into the row or, if a quote was doubled, into
  // `arena`. The span, and with no arena those cells, last until the next call. A Failure for a malformed
  // row.
  Cells split(std::string_view row, Block* arena = nullptr, std::size_t enough = SIZE_MAX);
  [[nodiscard]] std::optional<Cells> try_split(std::string_view row);
  // As `RowEnd`. A quote that is not closed as it should be holds no line but its own.
  [[nodiscard]] std::size_t row_end(std::string_view text, std::size_t line_end, bool more_to_come);
  // For a reason: names a usual separator, other than the delimiter, that the text holds. Else empty.
  [[nodiscard]] std::string other_separator(std::string_view text) const;

 private:
  std::span<std::string_view> split_at_each(std::string_view row, std::size_t enough, bool has_quote);
  Cells split_with_care(std::string_view row, Block* arena);
  std::string_view take_plain(std::string_view& rest) const;
  std::string_view take_quoted(std::string_view& rest, Block* arena);
  [[nodiscard]] bool ends_inside_cell(std::string_view text);

  std::string delimiter_;
  bool quotes_;
  std::vector<std::string_view> places_;  // Never shrinks.
  std::vector<std::string_view> cells_;
  Buffer unquoted_;
  std::vector<Buffer> own_cells_;
};

}  // namespace outfall::parse
