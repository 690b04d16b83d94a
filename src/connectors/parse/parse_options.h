#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/parse/schema.h"
#include "outfall/registry.h"

namespace outfall::parse {

// Of a row, or at the top of a JSON object.
inline constexpr std::size_t most_fields = 10'000;

enum class Format : std::uint8_t { json, csv, delimited, regex, avro };

class AvroSchemas;

struct Column {
  std::string name;
  std::size_t index = 0;  // Of its cell, or of its group in the pattern.
};

// Whether a line holds nothing but white space and that delimiter, which may be empty.
[[nodiscard]] bool is_blank(std::string_view line, std::string_view delimiter);

struct ParseOptions {
  [[nodiscard]] static std::vector<Option> declare();
  ParseOptions(const Setting& options, const Registry& known);

  [[nodiscard]] bool is_table() const { return format == Format::csv || format == Format::delimited; }
  // Null if `schema` gives it none.
  [[nodiscard]] const FieldType* type_of(const std::string& name) const;
  [[nodiscard]] bool is_blank(std::string_view line) const {
    return parse::is_blank(line, is_table() ? delimiter : std::string_view());
  }

  Format format;
  std::string field;            // Of the input: the text to parse.
  std::vector<Column> columns;  // Empty if records name their own fields.
  bool by_index = false;        // The columns pick some cells, and a row may have others.
  std::optional<bool> header;
  std::string delimiter = ",";
  bool delimiter_given = false;
  std::string pattern;
  std::vector<std::string> fields;
  std::map<std::string, FieldType> schema;
  std::string declared_type;  // What `schema` says, as the field `__type`.
  std::shared_ptr<AvroSchemas> avro;
};

}  // namespace outfall::parse
