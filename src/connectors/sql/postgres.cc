#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/sql/bulk_data.h"
#include "connectors/sql/postgres_catalog.h"
#include "connectors/sql/postgres_connection.h"

namespace outfall::sql {
namespace {

constexpr std::size_t longest_name = 63;
constexpr std::string_view key_is_repeated = "21000";
constexpr std::string_view lock_timed_out = "55P03";

// Local to the transaction, so that a pooler may stand between. A deferred constraint would fail the commit,
// and not say for which row.
constexpr const char* begin_transaction = R"(
  BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL timezone = 'UTC';
  SET LOCAL lock_timeout = '{}s'; SET LOCAL idle_in_transaction_session_timeout = '{}s'; SET LOCAL jit = off;
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off')";

// No time-out of the server's covers a client that stops in the middle of a statement's data.
constexpr const char* end_stalled_workers = R"(
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = session_user
    AND application_name = current_setting('application_name')
    AND wait_event = 'ClientRead' AND state_change < clock_timestamp() - interval '{}s'
    AND pid IN (SELECT pid FROM pg_locks JOIN pg_class c ON c.oid = relation
                WHERE relname = '{}' AND mode = 'RowExclusiveLock'))";

// Bad data, a constraint, a trigger's exception, a value too large for an index or too deep, a row's policy.
bool is_refusal(const PostgresError& error) {
  return std::ranges::any_of(std::array{"21", "22", "23", "P0", "54"},
                             [&](const char* start) { return error.state.starts_with(start); }) ||
         error.reason.starts_with("new row violates row-level security");
}

class Postgres final : public Database {
 public:
  explicit Postgres(const PostgresUrl& url) : connection_(url), shown_(url.shown) {}

  std::vector<Row> query(const std::string& statement) override { return connection_.query(statement); }
  [[nodiscard]] std::string quote_text(std::string_view text) const override {
    return connection_.quote_text(text);
  }
  std::optional<Table> describe(const TableName& name) override {
    return describe_postgres_table(*this, name);
  }

  void check_can_create(const TableName& name) override {
    if (name.name.size() > longest_name)
      fail(Error::Kind::usage, "the name of table '{}' is longer than {} bytes", name.name, longest_name);
    const Row schema =
        query(fmt::format("SELECT s, has_schema_privilege(s, 'CREATE') FROM coalesce({}) s",
                          name.schema.empty() ? "current_schema()::text" : quote_text(name.schema)))[0];
    if (schema[1] != "t") {
      fail(Error::Kind::failed, "{}: permission denied to create table '{}'; grant CREATE on the schema {}",
           shown_, name.shown(), schema[0].value_or("to use"));
    }
  }

  void check_can_write(const Table& table, const Shape& shape) override {
    for (const char* privilege : {"INSERT", "UPDATE", "SELECT"}) {
      if (!has_privilege(table, privilege))
        fail(Error::Kind::failed, "{}: permission denied for table '{}'; grant {} on it", shown_, table.shown,
             privilege);
      if (keys_of(shape).empty()) return;
    }
  }
  bool can_read(const Table& table) override { return has_privilege(table, "SELECT"); }

  [[nodiscard]] bool can_name_column(std::string_view name) const override {
    constexpr std::array<std::string_view, 6> taken{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
    return !name.empty() && name.size() <= longest_name && name.find('\0') == std::string_view::npos &&
           is_utf8(name) && std::ranges::count(taken, name) == 0;
  }

  void begin() override {
    query(fmt::format(begin_transaction, lock_patience.count(), longest_stall.count()));
    savepoint_ = "SAVEPOINT outfall";
    keys_repeat_ = false;
  }

  std::optional<std::string> write(const Table& table, const Shape& shape,
                                   std::span<const Value> values) override {
    try {
      // That of the last statement is let go on the way, which saves a round trip.
      const std::string savepoint = std::exchange(savepoint_, "RELEASE outfall; SAVEPOINT outfall");
      if (keys_of(shape).empty() && !table.has_row_security) {
        TabLines lines(shape, values);
        connection_.copy(fmt::format("{}; COPY {} ({}) FROM STDIN", savepoint, table.quoted, names_of(shape)),
                         [&] { return lines.next(); });
      } else {
        query(savepoint);
        connection_.execute(insert(table, shape, keys_repeat_ && values.size() > shape.size()),
                            to_text_arrays(shape, values));
      }
      return {};
    } catch (const PostgresError& error) {
      if (error.state == lock_timed_out) {
        roll_back();
        query(fmt::format(end_stalled_workers, longest_stall.count(), markers_table));
      }
      if (!is_refusal(error)) throw;
      query("ROLLBACK TO outfall");
      if (error.state != key_is_repeated || std::exchange(keys_repeat_, true)) return error.reason;
    }
    return write(table, shape, values);
  }

 private:
  [[nodiscard]] std::string type_for(const Column& column, std::size_t /*key_width*/) const override {
    using enum Column::Type;
    if (column.type == boolean) return "boolean";
    if (column.type == integer) return "bigint";
    if (column.type == decimal) return "numeric";
    if (column.type == real) return "double precision";
    if (column.type == json) return "jsonb";
    return column.role == Column::Role::key ? R"(text COLLATE "C")" : "text";
  }

  bool has_privilege(const Table& table, const char* privilege) {
    return query(fmt::format("SELECT has_any_column_privilege({}, '{}')", quote_text(table.quoted),
                             privilege))[0][0] == "t";
  }

  // Its parameters are an array for each column.
  [[nodiscard]] std::string insert(const Table& table, const Shape& shape, bool merges) const {
    std::size_t count = 0;
    const std::string casts = list(shape, [&](const Column& column) {
      return fmt::format("unnest(${}::text[])::{} AS {}", ++count, column.bare_type, quote_name(column.name));
    });
    return fmt::format("INSERT INTO {} AS stored ({}) OVERRIDING SYSTEM VALUE {} {}", table.quoted,
                       names_of(shape), merges ? merge(table, shape, casts) : "SELECT " + casts,
                       on_conflict(shape, "coalesce({0} + {1}, {0}, {1})"));
  }

  // One statement may change a row only once, and changing it over and over would take quadratic time. So the
  // rows of one key become one. If a row would be refused by itself, a division by zero fails them all.
  [[nodiscard]] std::string merge(const Table& table, const Shape& shape, const std::string& casts) const {
    const std::string merged = list(shape, [&](const Column& column) {
      const std::string name = quote_name(column.name);
      return column.role == Column::Role::add ? fmt::format("sum({}) OVER same_key", name) : name;
    });
    std::string is_unfit = list(
        shape,
        [&](const Column& column) {
          return fmt::format("num_nulls({}::{}) > {}", quote_name(column.name), column.declared,
                             column.nullable ? 1 : 0);
        },
        " OR ");
    for (const Table::Check& check : table.checks) {
      if (std::ranges::all_of(check.columns, [&](const std::string& name) {
            return std::ranges::count(shape, table.find(name)) > 0;
          })) {
        is_unfit += fmt::format(" OR ({}) IS FALSE", check.condition);
      }
    }
    return fmt::format(
        R"(SELECT DISTINCT ON ({0}) {1} FROM (SELECT {2}, generate_series(1, cardinality($1)) AS "outfall row") given
           WHERE CASE WHEN {3} THEN "outfall row" / 0 = 0 ELSE true END
           WINDOW same_key AS (PARTITION BY {0} ORDER BY "outfall row" DESC
                               ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
           ORDER BY {0}, "outfall row" DESC)",
        names_of(keys_of(shape)), merged, casts, is_unfit);
  }

  PostgresConnection connection_;
  const std::string shown_;
  std::string savepoint_;     // The statements that set the next one.
  bool keys_repeat_ = false;  // In this transaction.
};

}  // namespace

Server postgres_server(const Setting& url) {
  const PostgresUrl parsed(url);
  return {parsed.shown, [parsed](bool) { return std::make_unique<Postgres>(parsed); }};
}

}  // namespace outfall::sql
