#include "connectors/parse/cells.h"

#include <fmt/core.h>

#include "base/text.h"

namespace outfall::parse {

constexpr std::size_t none = std::string_view::npos;

Cells CellSplitter::split(std::string_view row, Block& arena, std::size_t enough) {
  const bool has_quote = quotes_ && row.find('"') != none;
  const bool has_break = row.find('\n') != none;
  // What follows the last wanted cell could still be malformed.
  if (has_quote || has_break) enough = SIZE_MAX;
  cells_.clear();
  for (;; row.remove_prefix(delimiter_.size())) {
    if (cells_.size() == most_fields) {
      throw Failure(fmt::format("it has more than {} cells", show_count(most_fields)));
    }
    if (has_quote && row.starts_with('"')) {
      cells_.push_back(take_quoted(row, arena));
    } else {
      const std::string_view cell = cells_.emplace_back(take_plain(row));
      if (has_quote && cell.find('"') != none) {
        throw Failure(fmt::format("column {} has a quote inside, but does not start with one{}",
                                  cells_.size() - 1,
                                  cells_.size() == 1 && !other_separator(cell).empty()
                                      ? other_separator(cell)
                                      : "; it may end a quoted cell with a line break, or the text may be "
                                        "`delimited` and not CSV"));
      }
      if (has_break && cell.find('\n') != none) throw Failure("it has several lines, and must be one row");
    }
    if (row.empty() || cells_.size() == enough) return cells_;
  }
}

std::string_view CellSplitter::take_plain(std::string_view& rest) const {
  const std::string_view cell =
      rest.substr(0, delimiter_.size() == 1 ? rest.find(delimiter_[0]) : rest.find(delimiter_));
  rest.remove_prefix(cell.size());
  return cell;
}

std::string_view CellSplitter::take_quoted(std::string_view& rest, Block& arena) {
  unquoted_.resize(0);
  std::string_view piece;
  for (;;) {
    const std::size_t quote = rest.find('"', 1);
    if (quote == none) {
      throw UnclosedQuote(fmt::format(
          "the quote that opens column {} is not closed; in a file, a cell cannot hold a line break",
          cells_.size()));
    }
    piece = rest.substr(1, quote - 1);
    rest.remove_prefix(quote + 1);
    if (!rest.starts_with('"')) break;
    unquoted_.append(piece);
    unquoted_.push_back('"');
  }
  if (!rest.empty() && !rest.starts_with(delimiter_)) {
    throw Failure(fmt::format("column {} goes on after its closing quote{}", cells_.size(),
                              other_separator(rest.substr(0, 1))));
  }
  if (unquoted_.empty()) return piece;
  unquoted_.append(piece);
  return arena.keep(unquoted_.view());
}

bool CellSplitter::ends_quoted_cell(std::string_view line, Block& arena) try {
  split(fmt::format("\"{}", line), arena);
  return true;
} catch (const Failure&) {
  return false;
}

std::string CellSplitter::other_separator(std::string_view text) const {
  for (const char separator : std::string_view("\t;|,")) {
    if (text.find(separator) == none || delimiter_.find(separator) != none) continue;
    return fmt::format("; if the separator is {}, set 'delimiter' to that",
                       separator == '\t' ? "tab" : fmt::format("'{}'", separator));
  }
  return {};
}

}  // namespace outfall::parse
