#include "connectors/sql/database.h"

#include <fmt/core.h>

#include "base/text.h"

namespace outfall::sql {
namespace {

std::string enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

std::string Database::quote_name(std::string_view name) const { return enclose(name, '"'); }
std::string Database::quote_text(std::string_view text) const { return enclose(text, '\''); }

std::string Database::quote(const TableName& table) const {
  return (table.schema.empty() ? "" : quote_name(table.schema) + '.') + quote_name(table.name);
}

std::string Database::names_of(const Shape& shape) const {
  return list(shape, [&](const Column& column) { return quote_name(column.name); });
}

void Database::create(const TableName& name, const Shape& columns) {
  const Shape key = keys_of(columns);
  std::string parts = list(columns, [&](const Column& column) {
    return fmt::format("{} {}{}", quote_name(column.name), type_for(column, key.size()),
                       column.role == Column::Role::key ? " NOT NULL" : "");
  });
  if (!key.empty()) parts += fmt::format(", PRIMARY KEY ({})", names_of(key));
  query(
      fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) {}", quote(name), parts, table_options(!key.empty())));
}

std::string Database::on_conflict(const Shape& shape, std::string_view sum) const {
  const Shape key = keys_of(shape);
  if (key.empty()) return {};
  const std::string changes = list(shape, [&](const Column& column) -> std::string {
    if (column.role == Column::Role::key) return {};
    const std::string name = quote_name(column.name);
    const std::string given = "excluded." + name;
    return fmt::format(
        "{} = {}", name,
        column.role == Column::Role::add ? fmt::format(fmt::runtime(sum), "stored." + name, given) : given);
  });
  return fmt::format("ON CONFLICT ({}) DO {}", names_of(key),
                     changes.empty() ? "NOTHING" : "UPDATE SET " + changes);
}

std::optional<std::int64_t> number_in(const std::optional<std::string>& cell) {
  return parse_integer(cell.value_or(""));
}

std::vector<Table::UniqueIndex> unique_indexes_in(const std::vector<Row>& rows) {
  std::vector<Table::UniqueIndex> indexes;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i][0] != rows[i - 1][0]) indexes.emplace_back();
    indexes.back().columns.push_back(rows[i][1].value_or(""));
    indexes.back().is_plain &= rows[i][1] && rows[i][2] == "1";
  }
  return indexes;
}

}  // namespace outfall::sql
