#include "connectors/mysql/table.h"

#include <fmt/core.h>

#include "base/checksum.h"
#include "base/text.h"
#include "connectors/mysql/json_text.h"

namespace outfall::mysql {
namespace {

using Kind = Column::Kind;

constexpr unsigned widest_decimal = 38;

std::string whole_number_type(unsigned bits) {
  return bits < 32 ? "int" : bits < 64 ? "long" : "decimal(20,0)";
}

// No type but text holds a zero date, February the 31st, or a TIME, which is a duration.
std::string type_of(const Column& column, bool typed_dates) {
  switch (column.kind) {
    case Kind::integer:
      return whole_number_type(8 * column.size - (column.is_unsigned ? 0 : 1));
    case Kind::bit:
      return whole_number_type(column.precision);
    case Kind::year:
      return "int";
    case Kind::decimal:
      return column.precision > widest_decimal
                 ? "json"
                 : fmt::format("decimal({},{})", column.precision, column.scale);
    case Kind::float32:
      return "float";
    case Kind::float64:
      return "double";
    case Kind::date:
      return typed_dates ? "date" : "string";
    case Kind::datetime:
      return typed_dates ? "datetime" : "string";
    case Kind::timestamp:
      return typed_dates ? "timestamp" : "string";
    case Kind::binary:
      return "binary";
    case Kind::set:
      return "list<string>";
    case Kind::json:
      return "json";
    default:
      return "string";
  }
}

}  // namespace

void Table::prepare(bool typed_dates) {
  opening = fmt::format(R"({{"database":{},"table":{})", json_string(name.database), json_string(name.table));
  std::vector<std::string> fields;
  fields.reserve(columns.size());
  for (Column& column : columns) {
    column.label = json_string(column.name) + ':';
    fields.push_back(
        fmt::format("`{}`:{}", join(split(column.name, '`'), "``"), type_of(column, typed_dates)));
  }
  // With no columns, it stands for the records of statements.
  const std::string rest = columns.empty()
                               ? "to:struct<database:string,table:string>,sql:string"
                               : fmt::format("data:struct<{0}>,old:struct<{0}>", join(fields, ","));
  type = fmt::format("{}\nstruct<database:string,table:string,type:string,ts:long,position:string,{}>",
                     name.shown(), rest);
  for (const std::size_t index : key) {
    const Column& column = columns[index];
    key_labels.push_back(',' + json_string("pk." + lower_case(column.name)) + ':');
    const std::string_view collation = column.kind == Kind::text ? column.collation.name : std::string_view();
    key_order = hash64(
        fmt::format("{} {} {} {}", column.name, static_cast<int>(column.kind), column.scale, collation),
        key_order);
  }
}

}  // namespace outfall::mysql
