#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "connectors/sql/database.h"

namespace outfall::sql {
namespace {

// By SQLite's rules of affinity.
Column::Type type_of(std::string_view declared) {
  const auto has = [lower = lower_case(declared)](const char* part) {
    return lower.find(part) != std::string::npos;
  };
  using enum Column::Type;
  if (has("int")) return integer;
  if (has("char") || has("clob") || has("text")) return text;
  if (has("blob")) return binary;
  if (declared.empty()) return any;
  if (has("real") || has("floa") || has("doub")) return real;
  return has("bool") ? boolean : numeric;
}

// SQLite's own + makes a real of integers that overflow, and zero of text.
void add_exactly(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  const int first = sqlite3_value_numeric_type(values[0]);
  const int second = sqlite3_value_numeric_type(values[1]);
  if (first == SQLITE_NULL || second == SQLITE_NULL)
    return sqlite3_result_value(context, values[first == SQLITE_NULL ? 1 : 0]);
  if (first == SQLITE_INTEGER && second == SQLITE_INTEGER) {
    sqlite3_int64 sum = 0;
    if (!__builtin_add_overflow(sqlite3_value_int64(values[0]), sqlite3_value_int64(values[1]), &sum))
      return sqlite3_result_int64(context, sum);
  } else if (std::max(first, second) == SQLITE_FLOAT) {
    const double sum = sqlite3_value_double(values[0]) + sqlite3_value_double(values[1]);
    if (std::isfinite(sum)) return sqlite3_result_double(context, sum);
  }
  sqlite3_result_error(context, "the sum is out of range, or the stored value is no number", -1);
  sqlite3_result_error_code(context, SQLITE_CONSTRAINT);
}

class Sqlite final : public Database {
 public:
  Sqlite(const std::string& path, bool only_to_look) : path_(path) {
    const bool exists = ::access(path.c_str(), F_OK) == 0;
    // Its journal is a file beside it.
    check_writable(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)));
    if (exists) check_writable(path);

    sqlite3* handle = nullptr;
    const int result =
        sqlite3_open_v2(exists || !only_to_look ? path.c_str() : ":memory:", &handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    expect_ok(result);
    sqlite3_busy_timeout(handle, Duration(lock_patience).count());
    expect_ok(sqlite3_create_function(handle, "outfall_add", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                                      add_exactly, nullptr, nullptr));
    // So that readers and we do not stand in each other's way.
    if (!only_to_look && query("PRAGMA page_count")[0][0] == "0") query("PRAGMA journal_mode = WAL");
    for (const char* setting : {"synchronous = EXTRA", "foreign_keys = ON", "cache_size = -16384"})
      query(std::string("PRAGMA ") + setting);
  }

  std::vector<Row> query(const std::string& statement) override {
    const Statement prepared = prepare(statement);
    std::vector<Row> rows;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(prepared.get())) == SQLITE_ROW) {
      Row& row = rows.emplace_back(sqlite3_column_count(prepared.get()));
      for (int i = 0; i < std::ssize(row); ++i) {
        if (const unsigned char* text = sqlite3_column_text(prepared.get(), i))
          row[i] = reinterpret_cast<const char*>(text);
      }
    }
    if (result != SQLITE_DONE) expect_ok(result);
    return rows;
  }

  std::optional<Table> describe(const TableName& name) override {
    if (!name.schema.empty() && name.schema != "main")
      fail(Error::Kind::usage, "SQLite has no schemas, so write the table '{}' as '{}'", name.shown(),
           name.name);
    const auto ask = [&](std::string_view question) {
      return query(fmt::format(fmt::runtime(question), quote_text(name.name)));
    };
    const std::vector<Row> columns =
        ask(R"(SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info({}))");
    if (columns.empty()) return {};
    Table table{.shown = name.shown(), .quoted = quote_name(name.name)};
    // A primary key that is the row's id has no index.
    table.unique = unique_indexes_in(
        ask(R"(SELECT l.name, i.name, NOT l.partial FROM pragma_index_list({0}) l, pragma_index_info(l.name) i
               WHERE l."unique" AND l.origin <> 'pk'
               UNION ALL SELECT '', name, 1 FROM pragma_table_info({0}) WHERE pk > 0 ORDER BY 1)"));
    for (const Row& row : columns) {
      const bool counts_up = row[4] == "1" && lower_case(*row[1]) == "integer";
      table.columns.push_back({.name = *row[0],
                               .type = type_of(*row[1]),
                               .declared = row[1]->empty() ? "of any type" : *row[1],
                               .nullable = row[2] == "0",
                               .has_default = row[3] || counts_up});
    }
    table.has_triggers =
        !ask("SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = {} COLLATE NOCASE").empty();
    table.refers_to_itself =
        !ask(R"(SELECT 1 FROM pragma_foreign_key_list({0}) WHERE "table" = {0} COLLATE NOCASE)").empty();
    return table;
  }

  void check_can_create(const TableName& name) override {
    prepare(fmt::format("CREATE TABLE IF NOT EXISTS {} (a)", quote(name)));
  }
  void check_can_write(const Table& table, const Shape& shape) override { prepare(insert(table, shape)); }
  bool can_read(const Table& /*table*/) override { return true; }

  [[nodiscard]] bool can_name_column(std::string_view name) const override {
    return !name.empty() && name.find('\0') == std::string_view::npos;
  }

  void begin() override { query("BEGIN IMMEDIATE"); }

  std::optional<std::string> write(const Table& table, const Shape& shape,
                                   std::span<const Value> values) override {
    if (const std::string text = insert(table, shape); !insert_ || text != sqlite3_sql(insert_.get()))
      insert_ = prepare(text);
    query("SAVEPOINT outfall");
    std::optional<std::string> reason;
    for (; !values.empty() && !reason; values = values.subspan(shape.size()))
      reason = write_row(shape, values);
    if (!reason && has_broken_reference()) reason = "FOREIGN KEY constraint failed";
    if (reason) query("ROLLBACK TO outfall");
    query("RELEASE outfall");
    return reason;
  }

 private:
  struct Release {
    void operator()(sqlite3* handle) const { sqlite3_close(handle); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Release>;

  [[nodiscard]] std::string type_for(const Column& column, std::size_t /*key_width*/) const override {
    using enum Column::Type;
    if (column.type == integer) return "INTEGER";
    if (column.type == boolean) return "BOOLEAN";
    return column.type == real || column.role == Column::Role::add ? "REAL" : "TEXT";
  }

  // Rows lie in the key's index, which saves a second search.
  [[nodiscard]] std::string table_options(bool has_key) const override {
    return has_key ? "WITHOUT ROWID" : "";
  }

  static void check_writable(const std::string& path) {
    if (::access(path.c_str(), W_OK) != 0)
      fail(Error::Kind::failed, "cannot write to {}: {}", path, system_message(errno));
  }

  void expect_ok(int result) const {
    if (result == SQLITE_OK) return;
    const bool is_busy = result == SQLITE_BUSY || result == SQLITE_LOCKED || result == SQLITE_PROTOCOL;
    fail(is_busy ? Error::Kind::superseded : Error::Kind::failed, "sqlite://{}: {}", path_,
         sqlite3_errmsg(handle_.get()));
  }

  Statement prepare(const std::string& text) {
    sqlite3_stmt* statement = nullptr;
    expect_ok(sqlite3_prepare_v2(handle_.get(), text.c_str(), -1, &statement, nullptr));
    return Statement(statement);
  }

  // OR ABORT overrides a table's own rule to drop or replace rows.
  [[nodiscard]] std::string insert(const Table& table, const Shape& shape) const {
    return fmt::format("INSERT OR ABORT INTO {} AS stored ({}) VALUES ({}) {}", table.quoted, names_of(shape),
                       list(shape, [](const Column&) { return "?"; }),
                       on_conflict(shape, "outfall_add({0}, {1})"));
  }

  int bind(int place, const Column& column, const Value& value) {
    sqlite3_stmt* statement = insert_.get();
    if (value.is_null()) return sqlite3_bind_null(statement, place);
    if (value.type() == Value::Type::integer) return sqlite3_bind_int64(statement, place, value.integer());
    if (value.type() == Value::Type::real) return sqlite3_bind_double(statement, place, value.real());
    const std::string_view text = value.text();
    const char* bytes = text.empty() ? "" : text.data();  // No pointer would mean null.
    if (column.type == Column::Type::binary)
      return sqlite3_bind_blob64(statement, place, bytes, text.size(), SQLITE_STATIC);
    return sqlite3_bind_text64(statement, place, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }

  std::optional<std::string> write_row(const Shape& shape, std::span<const Value> values) {
    int result = SQLITE_OK;
    for (int i = 0; i < std::ssize(shape) && result == SQLITE_OK; ++i)
      result = bind(i + 1, *shape[i], values[i]);
    if (result == SQLITE_OK) {
      sqlite3_step(insert_.get());
      result = sqlite3_reset(insert_.get());
    }
    // An ERROR at this stage comes from a function in a CHECK. A trigger may have ended the transaction.
    const bool is_refusal = result == SQLITE_CONSTRAINT || result == SQLITE_MISMATCH ||
                            result == SQLITE_TOOBIG || result == SQLITE_ERROR;
    if (is_refusal && sqlite3_get_autocommit(handle_.get()) == 0) return sqlite3_errmsg(handle_.get());
    expect_ok(result);
    return {};
  }

  // A deferred one, which would fail the commit.
  [[nodiscard]] bool has_broken_reference() const {
    int now = 0;
    int most = 0;
    sqlite3_db_status(handle_.get(), SQLITE_DBSTATUS_DEFERRED_FKS, &now, &most, 0);
    return now != 0;
  }

  const std::string path_;
  std::unique_ptr<sqlite3, Release> handle_;
  Statement insert_;
};

}  // namespace

Server sqlite_file(const Setting& url) {
  constexpr std::string_view start = "sqlite:///";
  const std::string& text = url.text();
  if (!text.starts_with(start) || text.ends_with('/'))
    url.refuse("expected sqlite:///PATH, with a file's absolute path, as in sqlite:///var/lib/counts.db");
  const std::string path = text.substr(text.find_first_not_of('/', start.size()) - 1);
  return {"sqlite://" + path,
          [path](bool only_to_look) { return std::make_unique<Sqlite>(path, only_to_look); }};
}

}  // namespace outfall::sql
