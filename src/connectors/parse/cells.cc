#include "connectors/parse/cells.h"

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/parse/byte_places.h"
#include "connectors/parse/record_parser.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

constexpr std::size_t none = std::string_view::npos;
// Of a file's row that has several lines.
constexpr std::size_t longest_row = 4 << 20;

// False unless all the quotes of a row stand in pairs around whole cells.
bool take_off_quotes(std::span<std::string_view> cells, std::size_t quotes) {
  for (std::string_view& cell : cells) {
    if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') continue;
    cell = {cell.data() + 1, cell.size() - 2};
    quotes -= 2;
  }
  return quotes == 0;
}

}  // namespace

Cells CellSplitter::split(std::string_view row, Block* arena, std::size_t enough) {
  if (delimiter_.size() == 1) {
    const bool has_quote = quotes_ && row.find('"') != none;
    // What follows the last wanted cell could still be malformed.
    const auto cells = split_at_each(row, has_quote ? SIZE_MAX : enough, has_quote);
    if (!cells.empty()) return cells;
  }
  return split_with_care(row, arena);
}

// Empty for a row that has a line break, too many cells, or a quote that is not at the edge of its cell.
std::span<std::string_view> CellSplitter::split_at_each(std::string_view row, std::size_t enough,
                                                        bool has_quote) {
  const char delimiter = delimiter_[0];
  std::size_t count = 0;
  std::size_t start = 0;
  std::size_t quotes = 0;
  for (std::size_t at = 0; at < row.size(); at += places_at_once) {
    if (places_of('\n', row, at) != 0) return {};
    if (count >= enough) continue;
    if (places_.size() <= count + places_at_once) [[unlikely]] {
      if (count >= most_fields) return {};
      places_.resize(count + 2 * places_at_once);
    }
    std::string_view* const cells = places_.data();
    // Each quote turns all that follows it inside out.
    std::uint64_t quoted = -(quotes % 2);
    for (std::uint64_t left = has_quote ? places_of('"', row, at) : 0; left != 0; left &= left - 1, ++quotes)
      quoted ^= left | -left;
    for (std::uint64_t ends = places_of(delimiter, row, at) & ~quoted; ends != 0; ends &= ends - 1) {
      const std::size_t end = at + std::countr_zero(ends);
      cells[count++] = {row.data() + start, end - start};
      start = end + 1;
    }
  }
  if (row.empty() || count >= most_fields) return {};
  if (count < enough) places_[count++] = {row.data() + start, row.size() - start};
  const std::span cells(places_.data(), count);
  return quotes == 0 || take_off_quotes(cells, quotes) ? cells : cells.first(0);
}

Cells CellSplitter::split_with_care(std::string_view row, Block* arena) {
  const bool has_quote = quotes_ && row.find('"') != none;
  const bool has_break = row.find('\n') != none;
  own_cells_.clear();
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
                                      : "; the text may be `delimited` and not CSV"));
      }
      if (has_break && cell.find('\n') != none) throw Failure("it has several lines, and must be one row");
    }
    if (row.empty()) return cells_;
  }
}

std::string_view CellSplitter::take_plain(std::string_view& rest) const {
  const std::string_view cell =
      rest.substr(0, delimiter_.size() == 1 ? rest.find(delimiter_[0]) : rest.find(delimiter_));
  rest.remove_prefix(cell.size());
  return cell;
}

std::string_view CellSplitter::take_quoted(std::string_view& rest, Block* arena) {
  unquoted_.resize(0);
  std::string_view piece;
  for (;;) {
    const std::size_t quote = rest.find('"', 1);
    if (quote == none) {
      throw Failure(fmt::format("the quote that opens column {} is not closed", cells_.size()));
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
  return arena != nullptr ? arena->keep(unquoted_.view())
                          : own_cells_.emplace_back(std::move(unquoted_)).view();
}

std::optional<Cells> CellSplitter::try_split(std::string_view row) try {
  return split(row);
} catch (const Failure&) {
  return {};
}

bool CellSplitter::ends_inside_cell(std::string_view text) {
  return try_split(fmt::format("{}\"", bare_line(text))).has_value();
}

// The row can end only with the next line that has an odd number of quotes. So all of a file is searched
// once.
std::size_t CellSplitter::row_end(std::string_view text, std::size_t line_end, bool more_to_come) {
  const std::string_view first = text.substr(0, line_end);
  if (!quotes_ || !has_odd_count('"', first)) return line_end;
  for (std::size_t end = line_end; (end = text.find('"', end)) < longest_row;) {
    const std::size_t start = std::exchange(end, std::min(text.find(text[line_end], end), text.size()));
    if (!has_odd_count('"', text.substr(start, end - start))) continue;
    return end <= longest_row && try_split(bare_line(text.substr(0, end))) ? end : line_end;
  }
  return more_to_come && text.size() <= longest_row && ends_inside_cell(text) ? none : line_end;
}

std::string CellSplitter::other_separator(std::string_view text) const {
  for (const char separator : usual_separators) {
    if (text.find(separator) == none || delimiter_.find(separator) != none) continue;
    return fmt::format("; if the separator is {}, set 'delimiter' to that",
                       separator == '\t' ? "tab" : fmt::format("'{}'", separator));
  }
  return {};
}

}  // namespace outfall::parse
