#include "format/csv_format.h"

#include <fmt/core.h>

namespace outfall {

CsvFormat::CsvFormat(const Setting& options)
    : FieldsFormat(options),
      delimiter_(delimiter_in(options["delimiter"])[0]),
      header_(options["header"].flag()) {
  const std::string delimiter = delimiter_in(options["delimiter"]);
  if (delimiter.size() != 1 || delimiter.find_first_of("\"\r\n") == 0) {
    options["delimiter"].refuse("must be one byte or `tab`, and no quote or line break");
  }
}

void CsvFormat::write_field(std::string_view text, Buffer& out) const {
  if (!text.empty() && specials_.append_if_plain(text, out)) return;
  out.push_back('"');
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;
       text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1));
    out.push_back('"');
  }
  out.append(text);
  out.push_back('"');
}

void CsvFormat::write_header(const Stream& stream, Buffer& out) {
  if (!header_) return;
  const std::vector<Column>& columns = columns_of(stream);
  for (const Column& column : columns) {
    if (&column != columns.data()) out.push_back(delimiter_);
    write_field(column.label, out);
  }
  out.append("\r\n");
}

bool CsvFormat::write(const Tuple& tuple, Buffer& out) {
  const std::vector<Column>& columns = columns_of(tuple.stream());
  for (const Column& column : columns) {
    if (&column != columns.data()) out.push_back(delimiter_);
    const Value& value = tuple[column.index];
    // A lone null would be a blank line, which readers skip.
    if (!value.is_null() || columns.size() == 1) write_field(text_of(value), out);
  }
  out.append("\r\n");
  return true;
}

TableClause CsvFormat::table(const Stream& input, const schema::Type& schema, Dialect dialect) const {
  const std::string delimiter = sql_text({&delimiter_, 1});
  if (dialect == Dialect::spark) {
    // Unless null has a text of its own, Spark takes "" for null too.
    return {
        .columns = cell_columns(input, schema),
        .storage = fmt::format(
            R"(USING csv OPTIONS (sep {}, escape '"', multiLine 'true', lineSep '\r\n', nullValue '\000', header '{}'))",
            delimiter, header_),
        .by_position = true};
  }
  // Its escape character cannot be turned off, only made one that is not in the text.
  TableClause clause{
      .columns = cell_columns(input, {}),
      .storage =
          fmt::format("ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'\n"
                      "WITH SERDEPROPERTIES ('separatorChar'={}, 'escapeChar'='\\000')\nSTORED AS TEXTFILE",
                      delimiter),
      .remarks = {"Hive reads each CSV field as a string, null as an empty one, and a row that holds a line "
                  "break wrongly."},
      .by_position = true};
  if (header_) {
    clause.properties = {"'skip.header.line.count'='1'"};
    clause.remarks.emplace_back("Spark skips the header only with --dialect spark.");
  }
  return clause;
}

}  // namespace outfall
