#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/parse/binding.h"
#include "connectors/parse/table_start.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

// Parses csv and delimited rows. It saves nothing: each record comes with the first lines of its file.
class TableParser final : public RecordParser {
 public:
  TableParser(const ParseOptions& options, const Layout& layout)
      : options_(options),
        layout_(layout),
        splitter_(options.delimiter, options.format == Format::csv),
        binding_(bind_columns(options)) {
    if (layout.lines_of_files) adopt(nullptr);
  }

  [[nodiscard]] std::string_view last_skipped() const override { return skipped_; }

  bool parse(const Record& record, Value* values, Block& arena) override {
    if (layout_.lines_of_files && !is_row(record)) return false;
    const Cells cells =
        splitter_.split(record.text, &arena, binding_.wider_is_fine ? binding_.width : SIZE_MAX);
    check_shape(cells);
    whole_.resize(0);
    Value only_in_whole;
    for (const Binding::Field& field : binding_.fields) {
      const std::string_view cell = cells[field.cell];
      Value& value = field.slot ? values[*field.slot] : only_in_whole;
      value = field.type == nullptr ? Value(cell) : field.type->convert(cell, arena);
      if (!field.json_key.empty()) add_to_whole(field, value);
    }
    if (layout_.whole_record) {
      whole_.append(whole_.empty() ? "{}" : "}");
      values[*layout_.whole_record] = Value::json(arena.keep(whole_.view()));
    }
    return true;
  }

 private:
  // Also makes the binding that of the record's file.
  bool is_row(const Record& record) {
    static const std::shared_ptr<const std::string> no_head;
    const Origin* origin = record.block[record.row].origin();
    if (const auto& head = origin != nullptr ? origin->split->head() : no_head; head != head_) adopt(head);
    if (has_own_delimiter_ && is_blank(record.text, start_.delimiter)) return skip("empty lines skipped");
    if (!fault_.empty()) throw Failure(fault_);
    // Files that were joined have it more than once.
    if (record.text == start_.header) return skip("headers skipped");
    if (head_ == nullptr || origin->position > start_.last_line) return true;
    if (start_.rows_above_header) {
      throw Failure(fmt::format(
          "it stands above the header in line {}; if it is a title remove it, or else set 'header: false'",
          start_.last_line));
    }
    return skip("title lines skipped");
  }

  bool skip(std::string_view as) {
    skipped_ = as;
    return false;
  }

  void adopt(const std::shared_ptr<const std::string>& head) {
    const auto old_head = std::exchange(head_, head);
    const TableStart old = std::exchange(
        start_, head ? read_table_start(*head, options_) : TableStart{.delimiter = options_.delimiter});
    if (start_.header == old.header && start_.delimiter == old.delimiter) return;
    splitter_ = CellSplitter(start_.delimiter, options_.format == Format::csv);
    has_own_delimiter_ = start_.delimiter != options_.delimiter;
    fault_.clear();
    try {
      binding_ =
          start_.header ? bind_header(*start_.header, splitter_, options_, layout_) : bind_columns(options_);
    } catch (const Failure& failure) {
      fault_ = fmt::format("the file's header, {}, {}", excerpt(*start_.header), failure.what());
    }
    if (!start_.header && options_.header.value_or(options_.columns.empty()))
      fault_ = "its header is unknown: it is from no file, or the first 1 MB of that hold none";
  }

  void check_shape(Cells cells) const {
    if (cells.size() < binding_.width || (cells.size() > binding_.width && !binding_.wider_is_fine)) {
      throw Failure(explain_width(cells));
    }
    for (const std::size_t cell : binding_.unnamed) {
      if (cells[cell].empty()) continue;
      throw Failure(fmt::format(
          "the file's header, {}, has no name for column {}; if it is a title above the header, remove it",
          excerpt(*start_.header), cell));
    }
  }

  [[nodiscard]] std::string explain_width(Cells cells) const {
    std::string reason =
        fmt::format("it has {} cell{}, where {} {}", cells.size(), cells.size() == 1 ? "" : "s",
                    binding_.from_header ? fmt::format("the file's header, {}, has", excerpt(*start_.header))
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
    throw Failure(fmt::format("field '{}' is not UTF-8 text{}", field.name,
                              layout_.lines_of_files ? "; set the spout's 'encoding'" : ""));
  }

  const ParseOptions& options_;
  const Layout& layout_;
  CellSplitter splitter_;
  Binding binding_;
  Buffer whole_;
  std::string_view skipped_;

  // Of the file in hand.
  std::shared_ptr<const std::string> head_;
  TableStart start_;
  bool has_own_delimiter_ = false;
  std::string fault_;  // Why none of its rows can be read.
};

}  // namespace

std::unique_ptr<RecordParser> make_table_parser(const ParseOptions& options, const Layout& layout) {
  return std::make_unique<TableParser>(options, layout);
}

}  // namespace outfall::parse
