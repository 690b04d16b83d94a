#include "connectors/sql/postgres_catalog.h"

#include <map>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::sql {
namespace {

constexpr const char* ask_table = R"(
  SELECT c.oid, c.relkind, c.oid::regclass, c.relrowsecurity,
         EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),
         EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND confrelid = c.oid)
  FROM pg_class c WHERE c.oid = coalesce(to_regclass({}), to_regclass({})))";

// Domains are followed down to their base types.
constexpr const char* ask_columns = R"(
  WITH RECURSIVE based(number, type, modifier, has_default) AS (
    SELECT attnum, atttypid, atttypmod, atthasdef OR attidentity <> '' FROM pg_attribute
    WHERE attrelid = {0} AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    UNION ALL
    SELECT number, typbasetype, typtypmod, has_default OR typdefault IS NOT NULL
    FROM based JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
  SELECT attname, typname, format_type(atttypid, atttypmod), modifier, attnotnull, has_default,
         format_type(type, -1)
  FROM based JOIN pg_type t ON t.oid = type JOIN pg_attribute ON attrelid = {0} AND attnum = number
  WHERE typtype <> 'd' ORDER BY number)";

constexpr const char* ask_unique = R"(
  SELECT indexrelid, attname, (indisunique AND indimmediate AND indisvalid AND indpred IS NULL)::int
  FROM pg_index CROSS JOIN unnest(indkey[0:indnkeyatts - 1]) number
  LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
  WHERE indrelid = {} AND (indisunique OR indisexclusion) ORDER BY 1)";

constexpr const char* ask_checks = R"(
  SELECT c.oid, attname, pg_get_expr(conbin, conrelid)
  FROM pg_constraint c JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
  WHERE conrelid = {} AND contype = 'c' ORDER BY 1)";

Column column_of(const Row& row) {
  using enum Column::Type;
  static const std::map<std::string, Column::Type> types{
      {"text", text},      {"varchar", text},       {"bpchar", text},        {"bytea", binary},
      {"json", json},      {"jsonb", json},         {"bool", boolean},       {"int2", integer},
      {"int4", integer},   {"int8", integer},       {"numeric", decimal},    {"money", decimal},
      {"float4", single},  {"float8", real},        {"date", date},          {"time", time},
      {"timetz", instant}, {"timestamp", datetime}, {"timestamptz", instant}};
  const auto known = types.find(*row[1]);
  Column column{.name = *row[0],
                .type = known == types.end() ? other : known->second,
                .declared = *row[2],
                .nullable = row[4] == "f",
                .has_default = row[5] == "t",
                .bare_type = *row[6]};

  constexpr std::int64_t header = 4;  // Part of the modifier of text and of numbers.
  constexpr std::int64_t microseconds = 6;
  const std::int64_t modifier = number_in(row[3]).value_or(-1);
  if (column.type == text && modifier >= 0) column.length = modifier - header;
  // The scale is a signed number in the low eleven bits.
  if (column.type == decimal && modifier >= 0) column.scale = (((modifier - header) & 0x7FF) ^ 0x400) - 0x400;
  if (row[1] == "money") column.scale = 2;
  if (column.type == time || column.type == datetime || column.type == instant)
    column.scale = modifier >= 0 ? modifier : microseconds;
  return column;
}

}  // namespace

std::optional<Table> describe_postgres_table(Database& database, const TableName& name) {
  // A name that was not quoted when the table was made is in lower case.
  const std::vector<Row> found = database.query(
      fmt::format(ask_table, database.quote_text(database.quote(name)),
                  database.quote_text(database.quote({lower_case(name.schema), lower_case(name.name)}))));
  if (found.empty()) return {};
  const Row& facts = found[0];
  if (facts[1] != "r" && facts[1] != "p")
    fail(Error::Kind::failed, "'{}' is a view or the like; name a table of this database", name.shown());
  Table table{.shown = name.shown(),
              .quoted = *facts[2],
              .unique = unique_indexes_in(database.query(fmt::format(ask_unique, *facts[0]))),
              .has_triggers = facts[4] == "t",
              .refers_to_itself = facts[5] == "t",
              .has_row_security = facts[3] == "t"};
  for (const Row& row : database.query(fmt::format(ask_columns, *facts[0])))
    table.columns.push_back(column_of(row));
  const std::vector<Row> checks = database.query(fmt::format(ask_checks, *facts[0]));
  for (std::size_t i = 0; i < checks.size(); ++i) {
    if (i == 0 || checks[i][0] != checks[i - 1][0]) table.checks.push_back({.condition = *checks[i][2]});
    table.checks.back().columns.push_back(*checks[i][1]);
  }
  return table;
}

}  // namespace outfall::sql
