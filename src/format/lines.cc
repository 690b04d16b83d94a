#include "format/lines.h"

#include <algorithm>

#include "base/lanes.h"
#include "base/text.h"

namespace outfall {
namespace {

bool has_line_break(std::string_view bytes) { return bytes.find_first_of("\n\r") != std::string_view::npos; }

// Protobuf and Avro records are often valid UTF-8, but hardly ever free of control characters.
bool is_text(std::string_view bytes) {
  constexpr std::string_view allowed_controls = "\t\n\v\f\r\x1b";
  return is_utf8(bytes) && std::ranges::none_of(bytes, [&](char byte) {
           return static_cast<unsigned char>(byte) < ' ' &&
                  allowed_controls.find(byte) == std::string_view::npos;
         });
}

}  // namespace

bool LinesFormat::write(const Tuple& tuple, Buffer& out) {
  const Value& value = value_.of(tuple);
  if (value.has_text()) [[likely]] {
    const std::string_view bytes = value.text();
    const auto is_break = [](Lanes c) { return (c == '\n') | (c == '\r'); };
    if (copy_finds(bytes, out.room(bytes.size() + 1), is_break) && !keep_newlines_) [[unlikely]] {
      return write_with_breaks(tuple, bytes, out);
    }
    out.resize(out.size() + bytes.size());
  } else if (value.is_null()) {
    context_->count("tombstones skipped", 1);
    return false;
  } else {
    value.append_text(out);
  }
  out.push_back('\n');
  return true;
}

bool LinesFormat::write_with_breaks(const Tuple& tuple, std::string_view bytes, Buffer& out) {
  if (!is_text(bytes)) {
    context_->reject(tuple,
                     "a binary record holds a line break, which `lines` cannot keep; use `format: sequence`");
    return false;
  }
  // A break at the very end is the record's own line ending.
  if (bytes.ends_with('\n')) bytes.remove_suffix(1);
  const bool ends_with_cr = bytes.ends_with('\r');
  if (ends_with_cr) bytes.remove_suffix(1);

  if (has_line_break(bytes)) context_->count("records with line breaks escaped", 1);
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\r') {
      out.append(byte == '\n' ? "\\n" : "\\r");
    } else {
      out.push_back(byte);
    }
  }
  out.append(ends_with_cr ? "\r\n" : "\n");
  return true;
}

TableClause LinesFormat::table(const Stream& /*input*/, const schema::Type& /*schema*/,
                               Dialect dialect) const {
  // The one column takes the whole line, and no line is null.
  constexpr const char* whole_lines =
      "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'\n"
      "WITH SERDEPROPERTIES ('serialization.last.column.takes.rest'='true', "
      "'serialization.null.format'='\\n')\n"
      "STORED AS TEXTFILE";
  return {.columns = {column_of({}, value_.name())},
          .storage = dialect == Dialect::spark ? "USING text" : whole_lines,
          .by_position = true};
}

}  // namespace outfall
