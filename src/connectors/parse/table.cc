#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/parse/binding.h"
#include "connectors/parse/first_line.h"

namespace outfall::parse {
namespace {

constexpr std::int64_t longest_title = 20;  // Lines.

// Parses csv and delimited rows. It saves nothing: a header that it has not just seen go by, as after a
// restart, a rename or another worker's turn, is read from the file again.
class TableParser final : public RecordParser {
 public:
  TableParser(const ParseOptions& options, const Layout& layout)
      : options_(options),
        layout_(layout),
        follows_files_(layout.lines_of_files && options.header.value_or(true)),
        splitter_(options),
        binding_(bind_columns(options)) {}

  void begin_block() override {
    split_ = nullptr;
    broken_until_ = 0;
  }

  bool parse(const Record& record, Value* values, Block& arena) override {
    if (follows_files_) {
      follow(record, arena);
      if (!fault_.empty()) throw Failure(fault_);
      // Files that were joined have it more than once.
      if (binding_.from_header && record.text == first_line_) return false;
    }
    const Cells cells = split(record, arena);
    if (follows_files_ && !binding_.from_header && line_ <= longest_title) refuse_late_header(cells);
    check_shape(cells);
    whole_.resize(0);
    for (const Binding::Field& field : binding_.fields) {
      const Value value = convert(cells[field.cell], field.type, field.name);
      if (field.slot) values[*field.slot] = value;
      if (!field.json_key.empty()) add_to_whole(field, value);
    }
    if (layout_.whole_record) {
      whole_.append(whole_.empty() ? "{}" : "}");
      values[*layout_.whole_record] = Value::json(arena.keep(whole_.view()));
    }
    return true;
  }

 private:
  // Makes the binding that of the record's file.
  void follow(const Record& record, Block& arena) {
    const Origin* origin = record.block[record.row].origin();
    if (origin == nullptr) return adopt({}, arena);
    // A block keeps its splits alive, so within it an address stands for one file.
    const bool same_file = origin->split == split_
                               ? origin->position > line_
                               : origin->position == line_ + 1 && origin->split->name() == url_;
    if (!same_file) {
      url_ = origin->split->name();
      adopt(origin->position == 1 ? std::string(record.text) : read_first_line(url_, options_), arena);
    }
    split_ = origin->split;
    line_ = origin->position;
  }

  void adopt(const std::optional<std::string>& line, Block& arena) {
    if (line && line == first_line_) return;
    first_line_ = line;
    fault_.clear();
    try {
      binding_ = line ? bind_first_line(*line, options_, layout_, arena) : bind_columns(options_);
    } catch (const Failure& failure) {
      fault_ = fmt::format("the file's header, {}, {}", excerpt(*line), failure.what());
    }
    if (!line && options_.header.value_or(options_.columns.empty())) {
      fault_ = fmt::format("its header is unknown: it is from no file, or the first {} of that hold none",
                           show_size(header_reach));
    }
  }

  Cells split(const Record& record, Block& arena) try {
    if (record.row < broken_until_) {
      throw Failure("it is part of a quoted cell with a line break, which a file's row cannot hold");
    }
    return splitter_.split(record.text, arena, binding_.wider_is_fine ? binding_.width : SIZE_MAX);
  } catch (const UnclosedQuote&) {
    if (layout_.lines_of_files) find_end_of_broken_row(record, arena);
    throw;
  }

  // The lines inside a quoted cell could pass for rows. A quote that is never closed costs only its own line.
  void find_end_of_broken_row(const Record& record, Block& arena) {
    for (std::size_t row = record.row + 1; row < record.block.size(); ++row) {
      const std::string_view line = record.block[row][layout_.text_field].bytes();
      if (std::ranges::count(line, '"') % 2 == 0) continue;
      if (splitter_.ends_quoted_cell(line, arena)) broken_until_ = row + 1;
      return;
    }
  }

  // It may give the columns in another order.
  void refuse_late_header(Cells cells) {
    if (!is_header(cells, options_)) return;
    fault_ =
        fmt::format("line {} looks like a header; remove the title above it, or set 'header: false'", line_);
    first_line_.reset();
    throw Failure(fault_);
  }

  void check_shape(Cells cells) const {
    if (cells.size() < binding_.width || (cells.size() > binding_.width && !binding_.wider_is_fine)) {
      throw Failure(explain_width(cells));
    }
    for (const std::size_t cell : binding_.unnamed) {
      if (cells[cell].empty()) continue;
      throw Failure(fmt::format(
          "the file's header, {}, has no name for column {}; if it is a title above the header, remove it",
          excerpt(*first_line_), cell));
    }
  }

  [[nodiscard]] std::string explain_width(Cells cells) const {
    std::string reason =
        fmt::format("it has {} cell{}, where {} {}", cells.size(), cells.size() == 1 ? "" : "s",
                    binding_.from_header ? fmt::format("the file's header, {}, has", excerpt(*first_line_))
                                         : "'columns' needs",
                    binding_.width);
    const auto missing =
        std::ranges::find_if(binding_.fields, [&](const auto& field) { return field.cell >= cells.size(); });
    if (missing != binding_.fields.end()) reason += fmt::format(", so field '{}' is missing", missing->name);
    if (cells.size() == 1) reason += splitter_.other_separator(cells[0]);
    if (binding_.from_header && binding_.width == 1)
      reason += "; if that is a title above the header, remove it";
    return reason;
  }

  void add_to_whole(const Binding::Field& field, const Value& value) try {
    whole_.push_back(whole_.empty() ? '{' : ',');
    whole_.append(field.json_key);
    value.append_json(whole_);
  } catch (const Failure&) {
    throw Failure(fmt::format("field '{}' is not UTF-8 text", field.name));
  }

  const ParseOptions& options_;
  const Layout& layout_;
  const bool follows_files_;
  CellSplitter splitter_;
  Binding binding_;
  Buffer whole_;
  std::size_t broken_until_ = 0;  // A row of the block in hand.

  // Of the file in hand.
  const Split* split_ = nullptr;
  std::string url_;
  std::int64_t line_ = 0;
  std::optional<std::string> first_line_;
  std::string fault_;  // Why none of its rows can be read.
};

}  // namespace

std::unique_ptr<RecordParser> make_table_parser(const ParseOptions& options, const Layout& layout) {
  return std::make_unique<TableParser>(options, layout);
}

}  // namespace outfall::parse
