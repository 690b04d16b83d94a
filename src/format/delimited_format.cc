#include "format/delimited_format.h"

#include "base/fail.h"

namespace outfall {
namespace {

// Most are one byte, for which a call of memcpy costs more than the field before it.
void append_delimiter(const std::string& delimiter, Buffer& out) {
  delimiter.size() == 1 ? out.push_back(delimiter[0]) : out.append(delimiter);
}

}  // namespace

DelimitedFormat::DelimitedFormat(const Setting& options)
    : FieldsFormat(options),
      delimiter_(delimiter_in(options["delimiter"])),
      record_delimiter_(delimiter_in(options["record_delimiter"])),
      null_text_(options["null_text"].text()),
      escapes_(options["escape"].choice({"backslash", "none"}) == 0),
      may_end_early_(escapes_ && record_delimiter_.find_first_of("\r\n") == std::string::npos) {
  if (!escapes_) return;
  const auto refuse = [&](std::string_view option, const std::string& why) {
    options[option].refuse(why + "; choose another, or set `escape: none`");
  };
  for (const std::string_view option : {"delimiter", "record_delimiter"}) {
    if (options[option].is("")) refuse(option, "is empty");
    if (delimiter_in(options[option]).find('\\') != std::string::npos) {
      refuse(option, "holds a backslash");
    }
  }
  if (delimiter_.find_first_of("nrN") == 0)
    refuse("delimiter", R"(would be taken for \n, \r or \N once it is escaped)");
  if (delimiter_.find_first_of("\r\n") != std::string::npos ||
      delimiter_.find(record_delimiter_) != std::string::npos) {
    refuse("delimiter", "would end the record");
  }
}

// A delimiter of several bytes cannot be matched once its first is escaped.
void DelimitedFormat::write_escaped(std::string_view text, Buffer& out) const {
  char* const start = out.room(2 * text.size());
  char* at = start;
  for (const char c : text) {
    if (c == '\\' || c == '\n' || c == '\r' || c == delimiter_[0]) *at++ = '\\';
    *at++ = c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  out.resize(out.size() + (at - start));
}

bool DelimitedFormat::write(const Tuple& tuple, Buffer& out) {
  const std::size_t start = out.size();
  const std::vector<Column>& columns = columns_of(tuple.stream());
  for (const Column& column : columns) {
    if (&column != columns.data()) append_delimiter(delimiter_, out);
    const Value& value = tuple[column.index];
    if (value.is_null()) {
      out.append(null_text_);
      continue;
    }
    const std::string_view text = text_of(value);
    if (!escapes_) {
      out.append(text);
    } else if (!specials_.append_if_plain(text, out)) {
      write_escaped(text, out);
    }
  }
  const std::size_t end = out.size();
  append_delimiter(record_delimiter_, out);
  if (may_end_early_ && out.view().find(record_delimiter_, start) != end) {
    throw Failure("a field holds the record_delimiter, which cannot be escaped");
  }
  return true;
}

// Spark has no reader of its own for these escapes.
TableClause DelimitedFormat::table(const Stream& input, const schema::Type& schema,
                                   Dialect /*dialect*/) const {
  if (record_delimiter_ != "\n" && record_delimiter_ != "\r\n")
    fail(Error::Kind::usage, "Hive reads only records that end with a line break");
  if (delimiter_.size() != 1)
    fail(Error::Kind::usage, "Hive's text format takes only a delimiter of one byte");
  // Hive takes a digit for the number of a byte.
  const bool is_digit = delimiter_[0] >= '0' && delimiter_[0] <= '9';
  TableClause clause{
      .columns = cell_columns(input, schema),
      .storage = fmt::format("ROW FORMAT DELIMITED FIELDS TERMINATED BY {}{}\nSTORED AS TEXTFILE",
                             sql_text(is_digit ? std::to_string(delimiter_[0]) : delimiter_),
                             escapes_ ? R"( ESCAPED BY '\\')" : ""),
      .by_position = true};
  if (escapes_) clause.properties = {"'serialization.escape.crlf'='true'"};
  if (null_text_ != "\\N") clause.properties.push_back("'serialization.null.format'=" + sql_text(null_text_));
  return clause;
}

}  // namespace outfall
