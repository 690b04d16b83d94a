#include "connectors/mysql/binlog/table_map.h"

#include <algorithm>
#include <map>

#include "connectors/mysql/binlog/impasse.h"
#include "connectors/mysql/binlog/values.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/json_text.h"

namespace outfall::mysql {
namespace {

using Kind = Column::Kind;

constexpr std::size_t most_columns = 8192;

enum TypeCode : std::uint8_t {
  tiny_type = 1,
  short_type = 2,
  long_type = 3,
  float_type = 4,
  double_type = 5,
  old_timestamp_type = 7,
  long_long_type = 8,
  int24_type = 9,
  date_type = 10,
  old_time_type = 11,
  old_datetime_type = 12,
  year_type = 13,
  varchar_type = 15,
  bit_type = 16,
  timestamp_type = 17,
  datetime_type = 18,
  time_type = 19,
  compressed_blob_type = 140,
  compressed_varchar_type = 141,
  vector_type = 242,
  json_type = 245,
  decimal_type = 246,
  enum_type = 247,
  set_type = 248,
  blob_type = 252,
  string_type = 254,
  geometry_type = 255,
};

// The kinds of metadata that binlog_row_metadata adds.
enum Extra : std::uint8_t {
  signedness = 1,
  usual_charset = 2,
  each_charset = 3,
  names = 4,
  set_members = 5,
  enum_members = 6,
  simple_key = 8,
  key_with_prefixes = 9,
  usual_member_charset = 10,
  each_member_charset = 11,
};

using Extras = std::map<std::uint64_t, std::string_view>;

unsigned take_byte(ByteCursor& in, unsigned least, unsigned most) {
  const std::uint64_t byte = take_number(in, 1);
  require(byte >= least && byte <= most, "a column has an impossible size");
  return byte;
}

Column with_fraction(Kind kind, unsigned whole_size, ByteCursor& metadata) {
  const unsigned scale = take_byte(metadata, 0, 6);
  return {.kind = kind, .size = whole_size + (scale + 1) / 2, .scale = scale};
}

// CHAR, BINARY, ENUM and SET share a code. Two bits of the real one are given over to a long CHAR's size.
Column string_column(ByteCursor& metadata) {
  const unsigned first = take_number(metadata, 1);
  if (first == enum_type) return {.kind = Kind::enumeration, .size = take_byte(metadata, 1, 2)};
  if (first == set_type) return {.kind = Kind::set, .size = take_byte(metadata, 1, 8)};
  const unsigned size = (~first & 0x30) << 4 | take_number(metadata, 1);
  return {.kind = Kind::text, .size = size, .length_bytes = size > 255 ? 2U : 1U};
}

Column column_of(std::uint8_t type, ByteCursor& metadata, const TableName& table, bool is_mariadb) {
  switch (type) {
    case tiny_type:
    case short_type:
      return {.kind = Kind::integer, .size = type};
    case int24_type:
      return {.kind = Kind::integer, .size = 3};
    case long_type:
      return {.kind = Kind::integer, .size = 4};
    case long_long_type:
      return {.kind = Kind::integer, .size = 8};
    case year_type:
      return {.kind = Kind::year, .size = 1};
    case float_type:
      return {.kind = Kind::float32, .size = take_byte(metadata, 4, 4)};
    case double_type:
      return {.kind = Kind::float64, .size = take_byte(metadata, 8, 8)};
    case decimal_type: {
      const unsigned precision = take_byte(metadata, 1, 65);
      const unsigned scale = take_byte(metadata, 0, precision);
      return {.kind = Kind::decimal,
              .size = decimal_size(precision, scale),
              .precision = precision,
              .scale = scale};
    }
    case bit_type: {
      unsigned bits = take_byte(metadata, 0, 7);
      bits += 8 * take_byte(metadata, bits == 0 ? 1 : 0, bits == 0 ? 8 : 7);
      return {.kind = Kind::bit, .size = (bits + 7) / 8, .precision = bits};
    }
    case date_type:
      return {.kind = Kind::date, .size = 3};
    case time_type:
      return with_fraction(Kind::time, 3, metadata);
    case timestamp_type:
      return with_fraction(Kind::timestamp, 4, metadata);
    case datetime_type:
      return with_fraction(Kind::datetime, 5, metadata);
    case varchar_type:
    case compressed_varchar_type:
      return {.kind = Kind::text,
              .length_bytes = take_number(metadata, 2) > 255 ? 2U : 1U,
              .compressed = type == compressed_varchar_type};
    case string_type:
      return string_column(metadata);
    // Those that count as text here are given a character set, which may be `binary`.
    case blob_type:
    case compressed_blob_type:
    case vector_type:
    case geometry_type:
    case json_type:
      return {.kind = type == json_type                      ? Kind::json
                      : type == geometry_type && !is_mariadb ? Kind::binary
                                                             : Kind::text,
              .length_bytes = take_byte(metadata, 1, 4),
              .compressed = type == compressed_blob_type};
    case old_time_type:
    case old_datetime_type:
    case old_timestamp_type:
      throw Impasse(
          "{0} keeps times in a format whose size the binlog does not give; run ALTER TABLE {0} FORCE",
          table.shown());
    default:
      throw Impasse("{} has a column of the unknown type {}", table.shown(), type);
  }
}

std::vector<Column*> columns_of_kinds(Table& table, std::initializer_list<Kind> kinds) {
  std::vector<Column*> found;
  for (Column& column : table.columns) {
    if (std::ranges::count(kinds, column.kind) > 0) found.push_back(&column);
  }
  return found;
}

void read_signedness(Table& table, std::string_view bits) {
  const std::vector<Column*> numbers =
      columns_of_kinds(table, {Kind::integer, Kind::year, Kind::decimal, Kind::float32, Kind::float64});
  require(bits.size() == (numbers.size() + 7) / 8, "its signs do not fit its columns");
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i]->is_unsigned = (bits[i / 8] & 0x80 >> i % 8) != 0;
}

// Either the usual collation and then the exceptions, or one for each column.
void read_collations(const std::vector<Column*>& columns, std::string_view usual, std::string_view each,
                     Catalog& catalog) {
  ByteCursor in(usual.empty() ? each : usual);
  const std::uint64_t usual_id = usual.empty() ? 0 : take_packed(in);
  for (Column* column : columns)
    column->collation = catalog.collation(usual.empty() ? take_packed(in) : usual_id);
  while (!in.empty()) {
    const std::uint64_t index = take_packed(in);
    require(!usual.empty() && index < columns.size(), "its character sets do not fit its columns");
    columns[index]->collation = catalog.collation(take_packed(in));
  }
}

void read_members(const std::vector<Column*>& columns, ByteCursor in) {
  for (Column* column : columns) {
    for (std::uint64_t left = take_packed(in); left > 0; --left)
      column->members.push_back(json_string(column->collation.charset->to_utf8(take_counted(in))));
  }
}

void read_key(Table& table, ByteCursor in, bool with_prefixes) {
  while (!in.empty()) {
    table.key.push_back(take_packed(in));
    require(table.key.back() < table.columns.size() && table.key.size() <= table.columns.size(),
            "its key does not fit its columns");
    if (with_prefixes) take_packed(in);
  }
}

// MariaDB logs UUID, INET6 and INET4 as BINARY.
Kind kind_of_bytes(const TableName& table, const Column& column, Catalog& catalog) {
  if (!catalog.is_mariadb() || (column.size != 16 && column.size != 4)) return Kind::binary;
  const std::string type = catalog.declared_type(table, column.name);
  if (column.size == 4) return type == "inet4" ? Kind::inet4 : Kind::binary;
  return type == "uuid" ? Kind::uuid : type == "inet6" ? Kind::inet6 : Kind::binary;
}

}  // namespace

TableMap::TableMap(const Event& event) {
  ByteCursor in(event.body);
  id = take_number(in, table_id_size);
  in.bytes(2);  // Flags.
  for (std::string_view* name : {&database, &table}) {
    *name = take_counted(in);
    require(!name->empty(), "its table has no name");
    in.bytes(1);
  }
  description = in.rest();
}

Table TableMap::describe(Catalog& catalog) const {
  Table result{.name = {std::string(database), std::string(table)}, .append_value = append_binlog_value};
  ByteCursor in(description);
  const std::string_view types = take_counted(in);
  require(!types.empty() && types.size() <= most_columns, "its number of columns is impossible");
  ByteCursor metadata(take_counted(in));
  for (const char type : types)
    result.columns.push_back(column_of(type, metadata, result.name, catalog.is_mariadb()));
  require(metadata.empty(), "its metadata does not fit its columns");
  in.bytes((types.size() + 7) / 8);  // Which may be NULL.

  Extras extras;
  while (!in.empty()) {
    const std::uint64_t extra = take_number(in, 1);
    extras[extra] = take_counted(in);
  }
  if (!extras.contains(names)) {
    throw Impasse(
        "a change to {} was logged without the names of its columns; run SET GLOBAL binlog_row_metadata = "
        "FULL",
        result.name.shown());
  }
  ByteCursor column_names(extras[names]);
  for (Column& column : result.columns) column.name = take_counted(column_names);
  read_signedness(result, extras[signedness]);
  const std::vector<Column*> strings = columns_of_kinds(result, {Kind::text});
  read_collations(strings, extras[usual_charset], extras[each_charset], catalog);
  read_collations(columns_of_kinds(result, {Kind::enumeration, Kind::set}), extras[usual_member_charset],
                  extras[each_member_charset], catalog);
  read_members(columns_of_kinds(result, {Kind::set}), ByteCursor(extras[set_members]));
  read_members(columns_of_kinds(result, {Kind::enumeration}), ByteCursor(extras[enum_members]));
  read_key(result, ByteCursor(extras[simple_key]), false);
  read_key(result, ByteCursor(extras[key_with_prefixes]), true);
  for (Column* column : strings) {
    if (column->collation.charset->is_binary()) column->kind = kind_of_bytes(result.name, *column, catalog);
  }
  return result;
}

}  // namespace outfall::mysql
