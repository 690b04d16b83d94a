#include "connectors/mysql/server.h"

#include <mysql.h>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::mysql {
namespace {

constexpr Duration patience = std::chrono::seconds(60);
constexpr int longest_silence_seconds = 2'000'000;
constexpr int limited_silence_seconds = 10;

// Values come as they are stored, and a wait for a table's lock is short, since others queue behind it.
Connection connect(Url url) {
  url.database.clear();  // It may be dropped, or not exist yet.
  Connection connection(url, patience);
  connection.query(fmt::format(
      "SET SESSION sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00', character_set_results = NULL, "
      "autocommit = 1, lock_wait_timeout = 1, wait_timeout = {}, max_sort_length = 65536, "
      "sql_select_limit = 18446744073709551615, {} = 0",
      longest_silence_seconds, connection.is_mariadb() ? "max_statement_time" : "max_execution_time"));
  return connection;
}

std::string identity_of(Connection& connection) {
  return connection.query(connection.is_mariadb() ? "SELECT @@server_id" : "SELECT @@server_uuid")
      .at(0)[0]
      .value_or("");
}

Place place_of(const Row& row) {
  return {row.at(0).value_or(""),
          static_cast<std::uint64_t>(parse_integer(row.at(1).value_or("")).value_or(0))};
}

unsigned long version_of(const Connection& connection) {
  return mysql_get_server_version(connection.handle());
}

}  // namespace

std::string hex_literal(std::string_view bytes) {
  std::string literal = "X'";
  for (const unsigned char byte : bytes)
    literal += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return literal + '\'';
}

std::string quoted(const TableName& name) { return quote_name(name.database) + '.' + quote_name(name.table); }

Server::Server(const Url& url) : url_(url), connection_(connect(url)), identity_(identity_of(connection_)) {
  for (const Row& row :
       query("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image', "
             "'binlog_row_metadata', 'binlog_row_value_options', 'gtid_mode', 'log_slave_updates', "
             "'log_replica_updates', 'lower_case_table_names')")) {
    variables_[*row[0]] = row[1].value_or("");
  }
}

std::string Server::variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? "" : found->second;
}

void Server::limit_silence(bool limited) {
  query(fmt::format("SET SESSION wait_timeout = {}",
                    limited ? limited_silence_seconds : longest_silence_seconds));
}

Connection Server::connect_again() const {
  Connection connection = connect(url_);
  if (identity_of(connection) != identity_)
    fail(Error::Kind::unavailable, "{} leads now to one server and now to another", shown());
  return connection;
}

std::string Server::condition_for(const TableName& table) const {
  return fmt::format("TABLE_SCHEMA = {} AND TABLE_NAME = {}", quote_text(table.database),
                     quote_text(table.table));
}

Charset& Server::charset(const std::string& name) {
  const auto ask = [this, name](const std::vector<std::string_view>& characters) {
    std::vector<std::string> texts;
    texts.reserve(characters.size());
    for (const std::string_view character : characters) {
      texts.push_back(fmt::format("CONVERT(CONVERT({} USING {}) USING utf8mb4)", hex_literal(character),
                                  quote_name(name)));
    }
    const Row answers = query("SELECT " + join(texts, ",")).at(0);
    for (std::size_t i = 0; i < texts.size(); ++i)
      texts[i] = answers[i].value_or("").empty() ? "?" : *answers[i];
    return texts;
  };
  return charsets_.try_emplace(name, name, ask).first->second;
}

Collation Server::collation(std::uint64_t id) {
  if (const auto found = collations_.find(id); found != collations_.end()) return found->second;
  // Since 10.10, a collation of MariaDB's may serve several character sets.
  const bool shares = is_mariadb() && version_of(connection_) >= 10'10'00;
  const std::vector<Row> rows =
      query(fmt::format("SELECT {}, CHARACTER_SET_NAME FROM information_schema.{} WHERE ID = {}",
                        shares ? "FULL_COLLATION_NAME" : "COLLATION_NAME",
                        shares ? "COLLATION_CHARACTER_SET_APPLICABILITY" : "COLLATIONS", id));
  if (rows.empty()) fail(Error::Kind::failed, "{} does not know the collation {}", shown(), id);
  return collations_[id] = {*rows[0][0], &charset(*rows[0][1])};
}

std::string Server::declared_type(const TableName& table, const std::string& column) {
  const std::vector<Row> rows =
      query(fmt::format("SELECT DATA_TYPE FROM information_schema.COLUMNS WHERE {} AND COLUMN_NAME = {}",
                        condition_for(table), quote_text(column)));
  return rows.empty() ? "" : rows[0][0].value_or("");
}

Row Server::status() {
  const bool renamed = !is_mariadb() && version_of(connection_) >= 8'02'00;
  const std::vector<Row> rows = query(renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  if (rows.empty()) fail(Error::Kind::failed, "{} keeps no binlog; start it with --log-bin", shown());
  return rows[0];
}

Place Server::end() { return place_of(status()); }

std::vector<Place> Server::files() {
  std::vector<Place> files;
  for (const Row& row : query("SHOW BINARY LOGS")) files.push_back(place_of(row));
  return files;
}

std::optional<GtidSet> Server::gtids_of(std::string_view expression) {
  if (!is_mariadb() && variable("gtid_mode") != "ON") return {};
  const auto text = query(fmt::format("SELECT {}", expression)).at(0)[0];
  return text ? GtidSet::parse(*text) : std::nullopt;
}

std::optional<GtidSet> Server::history() {
  return gtids_of(is_mariadb() ? "CONCAT(@@gtid_binlog_state, ',', @@gtid_slave_pos)"
                               : "@@GLOBAL.gtid_executed");
}

std::optional<GtidSet> Server::gtids_at_end() {
  return gtids_of(is_mariadb() ? "@@gtid_binlog_pos" : "@@GLOBAL.gtid_executed");
}

std::optional<GtidSet> Server::gtids_at(const Place& place) {
  if (is_mariadb())
    return gtids_of(fmt::format("BINLOG_GTID_POS({}, {})", quote_text(place.file), place.offset));
  // MySQL can tell only for the start of its oldest file.
  const bool is_first = place == Place{files().at(0).file, first_offset};
  return gtids_of(is_first ? "@@GLOBAL.gtid_purged" : "NULL");
}

std::vector<Server::ListedTable> Server::tables(const Patterns& patterns) {
  std::vector<ListedTable> tables;
  for (const Row& database : query("SHOW DATABASES")) {
    if (!matches(patterns, {*database[0]})) continue;
    for (const Row& row :
         query(fmt::format("SELECT TABLE_NAME, ENGINE, TABLE_ROWS FROM information_schema.TABLES WHERE "
                           "TABLE_SCHEMA = {} AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')",
                           quote_text(*database[0])))) {
      TableName name{*database[0], *row[0]};
      if (matches(patterns, name))
        tables.push_back(
            {std::move(name), row[1].value_or(""), parse_integer(row[2].value_or("")).value_or(0)});
    }
  }
  return tables;
}

}  // namespace outfall::mysql
