#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/sql/bulk_data.h"
#include "connectors/sql/database.h"
#include "mysql/connection.h"
#include "outfall/log.h"

namespace outfall::sql {
namespace {

constexpr std::size_t most_placeholders = 65535;
constexpr std::size_t most_rows = 1024;
constexpr std::size_t most_loaded_rows = 10000 - 1;  // Galera may commit after 10,000.
constexpr std::size_t most_statements = 64;
// InnoDB indexes up to 3,072 bytes, and a character may take four.
constexpr std::size_t key_characters = 768;

Column::Type type_of(const std::string& name, const std::string& declared) {
  using enum Column::Type;
  if (declared.starts_with("tinyint(1)") || declared == "bit(1)") return boolean;
  if (name == "bigint" && declared.find("unsigned") != std::string::npos) return decimal;
  if (name == "year" || name == "bit" || (name.ends_with("int") && !name.ends_with("point"))) return integer;
  if (name.ends_with("char") || name.ends_with("text")) return text;
  if (name.ends_with("binary") || name.ends_with("blob")) return binary;
  static const std::map<std::string, Column::Type> types{
      {"decimal", decimal}, {"float", single},      {"double", real},        {"date", date},
      {"time", time},       {"datetime", datetime}, {"timestamp", datetime}, {"json", json}};
  const auto found = types.find(name);
  return found == types.end() ? other : found->second;
}

bool is_refusal(const mysql::ServerError& error) {
  // These have no SQLSTATE of their own. The numbers are Oracle's: a CHECK, deep JSON, a character set.
  constexpr std::array<unsigned, 9> others{ER_NO_DEFAULT_FOR_FIELD,
                                           ER_TRUNCATED_WRONG_VALUE_FOR_FIELD,
                                           ER_INVALID_CHARACTER_STRING,
                                           ER_NO_PARTITION_FOR_GIVEN_VALUE,
                                           ER_TOO_BIG_ROWSIZE,
                                           ER_SIGNAL_EXCEPTION,
                                           3819,
                                           3157,
                                           3988};
  return error.state.starts_with("22") || error.state.starts_with("23") || error.state.starts_with("01") ||
         std::ranges::count(others, error.code) > 0;
}

class Mysql final : public Database {
 public:
  explicit Mysql(const mysql::Url& url) : connection_(url, server_patience), database_(url.database) {
    query(
        fmt::format("SET SESSION autocommit = 1, completion_type = 0, time_zone = '+00:00', sql_mode = "
                    "'STRICT_ALL_TABLES,"
                    "NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION,NO_AUTO_"
                    "VALUE_ON_ZERO', "
                    "innodb_lock_wait_timeout = {0}, lock_wait_timeout = {0}, net_read_timeout = {1}",
                    lock_patience.count(), longest_stall.count()));
    const Row settings =
        query("SELECT @@max_allowed_packet, @@innodb_flush_log_at_trx_commit, @@local_infile").at(0);
    largest_packet_ = number_in(settings[0]).value_or(0);
    takes_loads_ = settings[2] == "1";
    if (settings[1] == "0" || settings[1] == "2") {
      log::warn_once(
          fmt::format("{} may lose its last commits in a crash; set innodb_flush_log_at_trx_commit to 1",
                      connection_.shown()));
    }
  }

  std::vector<Row> query(const std::string& statement) override { return connection_.query(statement); }
  [[nodiscard]] std::string quote_name(std::string_view name) const override {
    return mysql::quote_name(name);
  }
  [[nodiscard]] std::string quote_text(std::string_view text) const override {
    return connection_.quote_text(text);
  }

  std::optional<Table> describe(const TableName& name) override {
    if (name.schema.empty() && database_.empty())
      fail(Error::Kind::usage, "{} names no database; add one, or write DATABASE.{}", connection_.shown(),
           name.name);
    const auto ask = [&](std::string_view question) {
      const std::string schema = quote_text(name.schema.empty() ? database_ : name.schema);
      return query(
          fmt::format(fmt::runtime(question),
                      fmt::format("table_schema = {} AND table_name = {}", schema, quote_text(name.name)),
                      schema, quote_text(name.name)));
    };
    const std::vector<Row> engine = ask(
        "SELECT t.engine, (SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine) "
        "FROM information_schema.tables t WHERE {0}");
    if (engine.empty()) return {};
    if (engine[0][1] != "YES") {
      fail(Error::Kind::failed,
           "table '{}' is {}, which has no transactions; run ALTER TABLE {} ENGINE=InnoDB", name.shown(),
           engine[0][0].value_or("a view"), quote(name));
    }
    Table table{.shown = name.shown(), .quoted = quote(name)};
    // MariaDB's JSON is text with a CHECK.
    std::vector<Row> checks;
    if (connection_.is_mariadb()) {
      checks =
          ask("SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = {1} "
              "AND table_name = {2}");
    }
    for (const Row& row :
         ask("SELECT column_name, data_type, column_type, coalesce(numeric_scale, datetime_precision), "
             "character_maximum_length, is_nullable, column_default, extra FROM information_schema.columns "
             "WHERE {0} AND coalesce(generation_expression, '') = '' ORDER BY ordinal_position")) {
      const bool is_json = std::ranges::count(checks, Row{"json_valid(" + quote_name(*row[0]) + ')'}) > 0;
      const Column::Type type = is_json ? Column::Type::json : type_of(*row[1], *row[2]);
      const bool has_default = row[6] && (row[6] != "NULL" || !connection_.is_mariadb());
      table.columns.push_back({.name = *row[0],
                               .type = type,
                               .declared = *row[2],
                               .scale = number_in(row[3]),
                               .length = type == Column::Type::text ? number_in(row[4]) : std::nullopt,
                               .nullable = row[5] == "YES",
                               .has_default = has_default || row[7]->starts_with("auto_increment")});
    }
    table.unique =
        unique_indexes_in(ask("SELECT index_name, column_name, sub_part IS NULL FROM "
                              "information_schema.statistics WHERE {0} AND non_unique = 0 ORDER BY 1"));
    table.has_triggers = !ask("SELECT 1 FROM information_schema.triggers WHERE event_object_schema = {1} AND "
                              "event_object_table = {2}")
                              .empty();
    table.refers_to_itself = !ask("SELECT 1 FROM information_schema.key_column_usage WHERE {0} AND "
                                  "referenced_table_name = {2}")
                                  .empty();
    return table;
  }

  // Preparing a statement tries its grants.
  void check_can_create(const TableName& name) override {
    check_grants(fmt::format("CREATE TABLE IF NOT EXISTS {} (a INT)", quote(name)));
  }
  void check_can_write(const Table& table, const Shape& shape) override {
    check_grants(insert(table, shape, 1));
  }
  bool can_read(const Table& table) override {
    return unless(Error::Kind::failed, [&] { prepare("SELECT 1 FROM " + table.quoted); });
  }

  [[nodiscard]] bool can_name_column(std::string_view name) const override {
    const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
    const auto is_barred = [](char c) { return c == 0 || static_cast<unsigned char>(c) >= 0xF0; };
    return !name.empty() && trim(name.substr(name.size() - 1)).size() == 1 && is_utf8(name) &&
           std::ranges::count_if(name, starts_character) <= 64 && std::ranges::none_of(name, is_barred);
  }

  // The server closes a connection that has been silent for `wait_timeout`.
  void begin() override {
    query(fmt::format("SET SESSION wait_timeout = {}", longest_stall.count()));
    query("START TRANSACTION");
  }
  void commit() override { end("COMMIT"); }
  void roll_back() override { end("ROLLBACK"); }

  // A power of two, so that few statements need preparing.
  [[nodiscard]] std::size_t rows_at_once(const Table& table, const Shape& shape,
                                         std::size_t rows) const override {
    if (is_for_load(table, shape, rows)) return std::min(rows, most_loaded_rows);
    return std::bit_floor(std::min({rows, most_rows, most_placeholders / shape.size()}));
  }

  std::optional<std::string> write(const Table& table, const Shape& shape,
                                   std::span<const Value> values) override {
    const std::size_t rows = values.size() / shape.size();
    if (is_for_load(table, shape, rows))
      return try_load(table, shape, values) ? std::nullopt : std::optional<std::string>("LOAD DATA objects");
    // It needs no savepoint, as a statement that fails is undone.
    if (bind(shape, values) > largest_packet_) return "it is larger than the server's max_allowed_packet";
    if (statements_.size() == most_statements) statements_.clear();
    Statement& statement = statements_[{insert(table, shape, 1), rows}];
    try {
      if (!statement) statement = prepare(insert(table, shape, rows));
      if (mysql_stmt_bind_param(statement.get(), binds_.data()) != 0 ||
          mysql_stmt_execute(statement.get()) != 0)
        throw_error_of(statement.get());
      return {};
    } catch (const mysql::ServerError& error) {
      if (error.code == ER_SUBQUERY_NO_1_ROW)
        return "Duplicate entry for a unique index other than that of `key`";
      if (!is_refusal(error)) throw;
      return error.reason;
    }
  }

 private:
  struct Close {
    void operator()(MYSQL_STMT* statement) const { mysql_stmt_close(statement); }
  };
  using Statement = std::unique_ptr<MYSQL_STMT, Close>;

  [[nodiscard]] std::string type_for(const Column& column, std::size_t key_width) const override {
    using enum Column::Type;
    if (column.type == boolean) return "BOOLEAN";
    if (column.type == integer) return "BIGINT";
    if (column.type == decimal) return "DECIMAL(65,30)";
    if (column.type == real) return "DOUBLE";
    // Also for JSON, since MySQL's own type rounds numbers.
    if (column.role != Column::Role::key) return "LONGTEXT";
    return fmt::format("VARCHAR({})", key_characters / key_width);
  }

  // These collations tell letter cases and trailing spaces apart.
  [[nodiscard]] std::string table_options(bool /*has_key*/) const override {
    return fmt::format("ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARACTER SET utf8mb4 COLLATE {}",
                       connection_.is_mariadb() ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
  }

  // LOAD DATA takes half the server's time, but is of use only where each fault gives a warning.
  [[nodiscard]] bool is_for_load(const Table& table, const Shape& shape, std::size_t rows) const {
    constexpr std::size_t fewest_rows = 256;
    return takes_loads_ && rows >= fewest_rows && !table.has_triggers && keys_of(shape).empty() &&
           std::ranges::all_of(table.columns, [&](const Column& column) {
             if (std::ranges::count(shape, &column) == 0) return column.nullable || column.has_default;
             return column.type != Column::Type::binary && !column.declared.starts_with("bit");
           });
  }

  bool try_load(const Table& table, const Shape& shape, std::span<const Value> values) {
    query("SAVEPOINT outfall");
    try {
      TabLines lines(shape, values);
      connection_.load(fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET utf8mb4 ({})",
                                   table.quoted, names_of(shape)),
                       [&] { return lines.next(); });
      if (mysql_warning_count(connection_.handle()) == 0 &&
          mysql_affected_rows(connection_.handle()) == values.size() / shape.size()) {
        return true;
      }
    } catch (const mysql::ServerError& error) {
      // A proxy may not know the statement.
      if (error.kind() != Error::Kind::failed && error.code != ER_UNKNOWN_COM_ERROR) throw;
      if (!is_refusal(error)) takes_loads_ = false;
    }
    query("ROLLBACK TO outfall");
    return false;
  }

  void end(const std::string& how) {
    query(how);
    query("SET SESSION wait_timeout = DEFAULT");
  }

  [[noreturn]] void throw_error_of(MYSQL_STMT* statement) const {
    throw mysql::ServerError(connection_.shown(), mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement),
                             mysql_stmt_error(statement));
  }

  Statement prepare(const std::string& text) {
    Statement statement(mysql_stmt_init(connection_.handle()));
    if (!statement) connection_.throw_last_error();
    if (mysql_stmt_prepare(statement.get(), text.data(), text.size()) != 0) throw_error_of(statement.get());
    return statement;
  }

  void check_grants(const std::string& statement) try {
    prepare(statement);
  } catch (const mysql::ServerError& error) {
    if (error.code != ER_TABLEACCESS_DENIED_ERROR && error.code != ER_COLUMNACCESS_DENIED_ERROR) throw;
    fail(Error::Kind::failed, "{}; grant it", error.what());
  }

  [[nodiscard]] std::string insert(const Table& table, const Shape& shape, std::size_t rows) const {
    const std::string row = '(' + list(shape, [](const Column&) { return "?"; }) + ')';
    const std::string text = fmt::format("INSERT INTO {} ({}) VALUES {}", table.quoted, names_of(shape),
                                         join(std::vector(rows, row), ","));
    return keys_of(shape).empty() ? text : text + " ON DUPLICATE KEY UPDATE " + changes(table, shape);
  }

  [[nodiscard]] std::string changes(const Table& table, const Shape& shape) const {
    const auto with_name = [&](const char* pattern, const Column& column) {
      return fmt::format(fmt::runtime(pattern), quote_name(column.name));
    };
    const Shape key = keys_of(shape);
    std::string text = list(shape, [&](const Column& column) -> std::string {
      if (column.role == Column::Role::key) return {};
      return with_name(column.role == Column::Role::add
                           ? "{0} = COALESCE({0} + VALUES({0}), {0}, VALUES({0}))"
                           : "{0} = VALUES({0})",
                       column);
    });
    if (!text.empty() && table.unique.size() == 1) return text;
    // The clause takes a clash in any unique index for a match. The subquery fails for one with another key.
    const std::string is_match = list(
        key, [&](const Column& column) { return with_name("{0} = VALUES({0})", column); }, " AND ");
    return fmt::format("{0} = IF({1}, {0}, (SELECT {0} UNION ALL SELECT {0})){2}{3}",
                       quote_name(key[0]->name), is_match, text.empty() ? "" : ", ", text);
  }

  // Returns how large a packet they make at most.
  std::size_t bind(const Shape& shape, std::span<const Value> values) {
    constexpr std::size_t overhead = 12;
    std::size_t size = overhead;
    binds_.resize(values.size());
    for (std::size_t i = 0, column = 0; i < values.size();
         ++i, column = column + 1 == shape.size() ? 0 : column + 1) {
      const Value& value = values[i];
      const std::string_view bytes = value.bytes();
      MYSQL_BIND& bind = binds_[i];
      bind.buffer = const_cast<char*>(bytes.empty() ? "" : bytes.data());  // No pointer would mean null.
      bind.buffer_length = bytes.size();
      bind.buffer_type = value.is_null()                               ? MYSQL_TYPE_NULL
                         : value.type() == Value::Type::integer        ? MYSQL_TYPE_LONGLONG
                         : value.type() == Value::Type::real           ? MYSQL_TYPE_DOUBLE
                         : shape[column]->type == Column::Type::binary ? MYSQL_TYPE_BLOB
                                                                       : MYSQL_TYPE_STRING;
      size += bytes.size() + overhead;
    }
    return size;
  }

  mysql::Connection connection_;
  const std::string database_;
  std::size_t largest_packet_ = 0;
  bool takes_loads_ = false;
  std::map<std::pair<std::string, std::size_t>, Statement> statements_;  // By the text for one row, and rows.
  std::vector<MYSQL_BIND> binds_;
};

}  // namespace

Server mysql_server(const Setting& url) {
  const mysql::Url parsed = mysql::Url::parse(url);
  return {parsed.shown(), [parsed](bool) { return std::make_unique<Mysql>(parsed); }};
}

}  // namespace outfall::sql
