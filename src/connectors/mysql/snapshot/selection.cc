#include "connectors/mysql/snapshot/selection.h"

#include <algorithm>
#include <map>

#include "base/base64.h"
#include "base/endian.h"
#include "base/fail.h"
#include "base/text.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/json_text.h"
#include "connectors/mysql/snapshot/keys.h"

namespace outfall::mysql {
namespace {

using Kind = Column::Kind;

// ZEROFILL's zeros are not JSON.
void append_digits(Cell cell, Buffer& out) {
  while (cell.size() > 1 && cell[0] == '0' && cell[1] != '.') cell.remove_prefix(1);
  out.append(cell);
}

double double_of(Cell cell) {
  double number = 0;
  std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return number;
}

void append_members(std::string_view members, Buffer& out) {
  std::vector<std::string> strings;
  for (const std::string& member : split(members, ',')) {
    if (!member.empty()) strings.push_back(json_string(member));
  }
  out.append('[' + join(strings, ",") + ']');
}

// MySQL breaks the base64 of a binary value in a document into lines, and not every version escapes those.
void append_on_one_line(std::string_view json, Buffer& out) {
  for (std::size_t end = 0; (end = json.find('\n')) != std::string_view::npos; json.remove_prefix(end + 1)) {
    out.append(json.substr(0, end));
    out.append("\\n");
  }
  out.append(json);
}

void append_selected_value(const Column& column, Cell cell, Buffer& out) {
  switch (column.kind) {
    case Kind::integer:
    case Kind::year:
    case Kind::decimal:
      return append_digits(cell, out);
    case Kind::bit:
      return append_number(big_endian(cell), out);
    case Kind::float32:
      return append_number(static_cast<float>(double_of(cell)), out);
    case Kind::float64:
      return append_number(double_of(cell), out);
    case Kind::text:
    case Kind::enumeration:
      return append_string(column.collation.charset->to_utf8(cell), out);
    case Kind::set:
      return append_members(column.collation.charset->to_utf8(cell), out);
    case Kind::binary:
      return append_base64(cell, out);
    case Kind::json:
      return append_on_one_line(cell, out);
    default:
      return append_string(cell, out);
  }
}

Column column_of(Server& server, const Row& row) {
  // All other types are text or bytes.
  static const std::map<std::string, std::pair<Kind, unsigned>> kinds{
      {"tinyint", {Kind::integer, 1}},   {"smallint", {Kind::integer, 2}},
      {"mediumint", {Kind::integer, 3}}, {"int", {Kind::integer, 4}},
      {"bigint", {Kind::integer, 8}},    {"year", {Kind::year, 0}},
      {"bit", {Kind::bit, 0}},           {"decimal", {Kind::decimal, 0}},
      {"float", {Kind::float32, 0}},     {"double", {Kind::float64, 0}},
      {"date", {Kind::date, 0}},         {"time", {Kind::time, 0}},
      {"datetime", {Kind::datetime, 0}}, {"timestamp", {Kind::timestamp, 0}},
      {"enum", {Kind::enumeration, 0}},  {"set", {Kind::set, 0}},
      {"json", {Kind::json, 0}},         {"uuid", {Kind::uuid, 0}},
      {"inet4", {Kind::inet4, 0}},       {"inet6", {Kind::inet6, 0}}};
  const auto number = [&](std::size_t at) {
    return static_cast<unsigned>(parse_integer(row[at].value_or("")).value_or(0));
  };
  Column column{.name = *row[0],
                .is_unsigned = row[2]->find(" unsigned") != std::string::npos,
                .precision = number(3),
                .scale = number(4),
                .collation = {row[6].value_or("binary"), &server.charset(row[5].value_or("binary"))}};
  if (const auto found = kinds.find(*row[1]); found != kinds.end()) {
    std::tie(column.kind, column.size) = found->second;
  } else if (!column.collation.charset->is_binary()) {
    column.kind = Kind::text;
  }
  return column;
}

// Returns the name of the key's index, if that is in the order of whole values. The server takes the first
// unique key without NULLs for a missing primary one, and lists it first.
std::string find_key(Server& server, const std::vector<Row>& columns, Table& table) {
  enum { index_name = 2, column_name = 4, prefix = 7 };
  const std::vector<Row> parts = server.query("SHOW KEYS FROM " + quoted(table.name));
  bool ordered = !parts.empty();
  for (const Row& part : parts) {
    if (part[index_name] != parts[0][index_name]) break;
    const auto column = std::ranges::find(columns, part[column_name], [](const Row& row) { return row[0]; });
    if (column == columns.end() || column->back() != "PRI") {
      table.key.clear();
      return {};
    }
    table.key.push_back(column - columns.begin());
    ordered = ordered && !part[prefix] && has_order(table.columns[table.key.back()].kind);
  }
  return ordered ? *parts[0][index_name] : "";
}

// The binlog has the history of MariaDB's versioned tables as rows, with two columns that may be unlisted.
void add_period(Server& server, Table& table) {
  if (!server
           .query("SELECT 1 FROM information_schema.COLUMNS WHERE GENERATION_EXPRESSION = 'ROW END' AND " +
                  server.condition_for(table.name))
           .empty()) {
    return;
  }
  for (const char* name : {"row_start", "row_end"})
    table.columns.push_back({.name = name, .kind = Kind::timestamp, .scale = 6});
  if (!table.key.empty()) table.key.push_back(table.columns.size() - 1);
}

}  // namespace

std::optional<Selection> Selection::of(Server& server, const TableName& name, bool typed_dates) {
  const std::string where = server.condition_for(name);
  const std::vector<Row> about =
      server.query("SELECT TABLE_TYPE, ENGINE FROM information_schema.TABLES WHERE " + where);
  const bool versioned = !about.empty() && about[0][0] == "SYSTEM VERSIONED";
  if (about.empty() || (about[0][0] != "BASE TABLE" && !versioned)) return {};

  const std::vector<Row> columns = server.query(
      "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, NUMERIC_PRECISION, COALESCE(NUMERIC_SCALE, "
      "DATETIME_PRECISION), "
      "CHARACTER_SET_NAME, COLLATION_NAME, COLUMN_KEY FROM information_schema.COLUMNS WHERE " +
      where + " ORDER BY ORDINAL_POSITION");
  Table table{.name = name, .append_value = append_selected_value};
  for (const Row& row : columns) table.columns.push_back(column_of(server, row));
  const std::string index = find_key(server, columns, table);
  if (versioned) add_period(server, table);
  table.prepare(typed_dates);

  // As a column, a real is rounded to a few digits.
  std::vector<std::string> values;
  values.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    const bool is_real = column.kind == Kind::float32 || column.kind == Kind::float64;
    values.push_back(quote_name(column.name) + (is_real ? " * 1e0" : ""));
  }
  Selection selection{.engine = about[0][1].value_or(""),
                      .select = fmt::format("SELECT {} FROM {}", join(values, ","), quoted(name))};
  if (versioned) {
    selection.select += " FOR SYSTEM_TIME ALL";
  } else if (!index.empty()) {
    selection.select += fmt::format(" FORCE INDEX ({})", quote_name(index));
    for (const std::size_t part : table.key)
      selection.order += (selection.order.empty() ? "" : ",") + values[part];
  }
  selection.table = std::make_shared<const Table>(std::move(table));
  return selection;
}

}  // namespace outfall::mysql
