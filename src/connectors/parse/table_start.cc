#include "connectors/parse/table_start.h"

#include <strings.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "base/text.h"
#include "connectors/parse/byte_places.h"
#include "connectors/parse/cells.h"
#include "connectors/parse/record_parser.h"

namespace outfall::parse {
namespace {

constexpr std::size_t longest_title = 20;  // Lines that are not blank.
constexpr std::size_t rows_looked_at = 32;

// The names that the options expect of a header.
class KnownNames {
 public:
  explicit KnownNames(const ParseOptions& options) {
    for (const Column& column : options.columns) names_.push_back(column.name);
    names_.insert(names_.end(), options.fields.begin(), options.fields.end());
    for (const auto& [name, type] : options.schema) names_.push_back(name);
    std::ranges::sort(names_, before);
    const auto same = [](std::string_view one, std::string_view other) { return !before(one, other); };
    names_.erase(std::unique(names_.begin(), names_.end(), same), names_.end());
  }

  [[nodiscard]] bool mostly_in(Cells cells) const {
    std::vector<std::string_view> found;
    for (const std::string_view cell : cells) {
      if (std::ranges::binary_search(names_, trim(cell), before)) found.push_back(trim(cell));
    }
    return 2 * std::set(found.begin(), found.end(), before).size() > names_.size();
  }

 private:
  // Any order in which letter case makes no difference.
  static bool before(std::string_view one, std::string_view other) {
    if (one.size() != other.size()) return one.size() < other.size();
    return !one.empty() && strncasecmp(one.data(), other.data(), one.size()) < 0;
  }

  std::vector<std::string_view> names_;
};

// One of the first rows, as one delimiter cuts it.
struct Row {
  std::string_view text;
  std::int64_t last_line = 0;
  bool after_blank = false;
  std::size_t width = 0;  // Zero if it is malformed.
  std::size_t used = 0;   // Without the empty cells at its end.
  bool has_number = false;
  bool has_known_names = false;
};

// The first rows under one delimiter, and how well they make a table.
class Trial {
 public:
  Trial(std::string_view lines, std::int64_t lines_before, std::string delimiter, const ParseOptions& options)
      : options_(options), delimiter_(std::move(delimiter)), lines_before_(lines_before) {
    read_rows(lines);
    find_header();
    for (const Row& row : header_ ? below(*header_) : rows_) ++(fits(row) ? fitting_ : misfits_);
    if (header_ && rows_[*header_].width > 1) ++fitting_;
  }

  // Whether it has a header with the names that the options expect.
  [[nodiscard]] bool is_named() const { return header_ && rows_[*header_].has_known_names; }
  [[nodiscard]] bool is_flawless() const { return fitting_ == rows_.size(); }
  // The higher the better.
  [[nodiscard]] std::pair<std::size_t, std::size_t> score() const { return {fitting_, SIZE_MAX - misfits_}; }

  // Whether it is enough to put aside the delimiter of the options.
  [[nodiscard]] bool beats(const Trial& usual) const {
    if (fitting_ == 0 || score() <= usual.score()) return false;
    if (header_ == 0) return true;
    if (fitting_ <= misfits_) return false;
    if (!header_) return usual.fitting_ == 0;
    // One column of values such as "a;b" is no title above a header.
    return rows_[*header_].after_blank || rows_[0].width > 1 ||
           std::ranges::any_of(below(*header_), &Row::has_number);
  }

  [[nodiscard]] TableStart result() const {
    if (!header_) return {.delimiter = delimiter_, .last_line = lines_before_};
    const Row& header = rows_[*header_];
    const auto could_be_row = [&](const Row& row) {
      return header.width == 1 || (row.used > 1 && (row.width == header.width || fits_columns(row)));
    };
    return {delimiter_, header.text, header.last_line,
            !is_under_title(*header_) && std::ranges::any_of(std::span(rows_).first(*header_), could_be_row)};
  }

 private:
  void read_rows(std::string_view lines) {
    const KnownNames names(options_);
    CellSplitter splitter(delimiter_, options_.format == Format::csv);
    std::int64_t line = lines_before_;
    for (bool after_blank = false; !lines.empty() && rows_.size() < rows_looked_at;) {
      const std::size_t end = splitter.row_end(lines, lines.find(lines.back()), !rows_.empty());
      if (end == std::string::npos) return;  // The lines end inside a cell.
      line += std::ranges::count(lines.substr(0, end + 1), lines.back());
      const std::string_view text = bare_line(lines.substr(0, end));
      lines.remove_prefix(end + 1);
      if (is_blank(text, delimiter_)) {
        after_blank = true;
        continue;
      }
      Row& row = rows_.emplace_back(Row{text, line, std::exchange(after_blank, false)});
      const Cells cells = splitter.try_split(text).value_or(Cells());
      row.used = row.width = cells.size();
      while (row.used > 0 && trim(cells[row.used - 1]).empty()) --row.used;
      row.has_number = std::ranges::any_of(cells, is_number);
      row.has_known_names = rows_.size() <= longest_title + 1 && names.mostly_in(cells);
    }
  }

  void find_header() {
    if (rows_.empty() || options_.header == false) return;
    const std::size_t candidates = std::min(rows_.size(), longest_title + 1);
    for (std::size_t at = 0; at < candidates; ++at) {
      // A title may be the very name of a column.
      if (!rows_[at].has_known_names || (header_ && !is_under_title(at))) continue;
      header_ = at;
      if (rows_[at].used > 1) break;
    }
    if (header_ || !options_.header.value_or(options_.columns.empty())) return;
    header_ = 0;
    for (std::size_t at = 1; at < candidates; ++at) {
      if (!heads_a_table(at) || !is_under_title(at)) continue;
      header_ = at;
      return;
    }
  }

  [[nodiscard]] std::span<const Row> below(std::size_t at) const { return std::span(rows_).subspan(at + 1); }

  [[nodiscard]] bool heads_a_table(std::size_t at) const {
    const Row& header = rows_[at];
    const auto under_its_names = std::ranges::count_if(
        below(at), [&](const Row& row) { return row.width == header.width && row.used <= header.used; });
    return header.used > 1 && !header.has_number && under_its_names > 0 &&
           2 * static_cast<std::size_t>(under_its_names) >= below(at).size();
  }

  // A line that is only a little narrower than the next is rather a header that lacks a name.
  [[nodiscard]] bool is_under_title(std::size_t at) const {
    const Row& header = rows_[at];
    return std::ranges::all_of(std::span(rows_).first(at), [&](const Row& row) {
      return row.used < header.used && (row.used <= 1 || header.after_blank || row.text.starts_with('#') ||
                                        2 * row.width <= header.used);
    });
  }

  // One cell is what any delimiter makes of any line, so it speaks for none.
  [[nodiscard]] bool fits(const Row& row) const {
    if (row.width <= 1) return false;
    return header_ ? row.width == rows_[*header_].width : fits_columns(row);
  }

  [[nodiscard]] bool fits_columns(const Row& row) const {
    if (!options_.by_index) return row.width == options_.columns.size();
    return row.width > std::ranges::max_element(options_.columns, {}, &Column::index)->index;
  }

  const ParseOptions& options_;
  std::string delimiter_;
  std::int64_t lines_before_;
  std::vector<Row> rows_;
  std::optional<std::size_t> header_;
  std::size_t fitting_ = 0;
  std::size_t misfits_ = 0;
};

// Excel's way to name the separator: a first line of "sep=;".
std::optional<std::string> stated_separator(std::string_view line) {
  line = bare_line(line);
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  if (line.size() != 5 || lower_case(line.substr(0, 4)) != "sep=" || line.back() == '"') return {};
  return std::string(1, line.back());
}

}  // namespace

TableStart read_table_start(std::string_view head, const ParseOptions& options) {
  const std::size_t first_end = head.find(head.back());
  if (const auto stated = stated_separator(head.substr(0, first_end)))
    return Trial(head.substr(first_end + 1), 1, *stated, options).result();

  const Trial usual(head, 0, options.delimiter, options);
  if (usual.is_named() || usual.is_flawless()) return usual.result();
  std::optional<Trial> best;
  bool is_tie = false;
  for (const char separator : usual_separators) {
    const std::string delimiter(1, separator);
    if (delimiter == options.delimiter || head.find(separator) == std::string::npos) continue;
    const Trial other(head, 0, delimiter, options);
    if (other.is_named()) return other.result();
    if (options.delimiter_given || !other.beats(usual) || (best && other.score() < best->score())) continue;
    is_tie = best && other.score() == best->score();
    best.emplace(other);
  }
  return (best && !is_tie ? *best : usual).result();
}

RowsOfFile rows_of_tables(const ParseOptions& options) {
  return [&options](const std::shared_ptr<const std::string>& head) -> RowEnd {
    if (options.format != Format::csv) return {};
    // Most files have no row of several lines, and so no need to be looked at here.
    return [&options, head, splitter = std::shared_ptr<CellSplitter>()](
               std::string_view text, std::size_t line_end, bool more_to_come) mutable {
      if (!has_odd_count('"', text.substr(0, line_end))) return line_end;
      if (!splitter)
        splitter = std::make_shared<CellSplitter>(read_table_start(*head, options).delimiter, true);
      return splitter->row_end(text, line_end, more_to_come);
    };
  };
}

bool is_number(std::string_view cell) {
  cell = trim(cell);
  return cell.find_first_not_of("0123456789+-.") == std::string_view::npos &&
         cell.find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace outfall::parse
