#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/parse/parse_options.h"

namespace outfall::parse {

// One field of the output.
struct Slot {
  std::string name;
  const FieldType* type = nullptr;
  bool declared = false;  // The options name it as a field of the record.
  // The input's field that stands in when the record has none of this name.
  std::optional<std::size_t> inherited;
};

// How the tuples of one input stream become those of the output.
struct Layout {
  Layout(const ParseOptions& options, const Stream& input, const Stream& output);

  std::vector<Slot> slots;
  std::optional<std::size_t> whole_record;
  std::optional<std::size_t> record_type;
  std::size_t text_field;  // Of the input.
  bool lines_of_files;
};

// The output's fields. A usage Error if the options do not suit these inputs.
[[nodiscard]] std::vector<std::string> output_fields(const ParseOptions& options,
                                                     std::span<const Stream* const> inputs,
                                                     const Reads& wanted);

// Without a byte order mark and a line ending.
[[nodiscard]] inline std::string_view bare_line(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

// A text to parse, which only as Avro may be blank, and its place among its neighbours.
struct Record {
  std::string_view text;
  const Block& block;
  std::size_t row;
};

// Parses the records of one input stream, for one task.
class RecordParser {
 public:
  virtual ~RecordParser() = default;
  virtual void begin_block() {}
  // Sets the values that the record has, which point into it or into `arena`. False for a header, which is
  // no record. A Failure gives the reason to reject it.
  virtual bool parse(const Record& record, Value* values, Block& arena) = 0;
  // What the summary counts the text as for which `parse` last said false.
  [[nodiscard]] virtual std::string_view last_skipped() const { return "headers skipped"; }
};

// The options and the layout must outlive the parser.
[[nodiscard]] std::unique_ptr<RecordParser> make_parser(const ParseOptions& options, const Layout& layout);
[[nodiscard]] std::unique_ptr<RecordParser> make_json_parser(const Layout& layout);
[[nodiscard]] std::unique_ptr<RecordParser> make_table_parser(const ParseOptions& options,
                                                              const Layout& layout);
[[nodiscard]] std::unique_ptr<RecordParser> make_regex_parser(const ParseOptions& options);
[[nodiscard]] std::unique_ptr<RecordParser> make_avro_parser(const ParseOptions& options,
                                                             const Layout& layout);

// Refuses a pattern that does not compile.
[[nodiscard]] std::vector<Column> named_groups(const Setting& pattern);

}  // namespace outfall::parse
