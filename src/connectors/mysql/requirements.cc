#include "connectors/mysql/requirements.h"

#include <mysqld_error.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/mysql/binlog_reader.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

using Remedies = std::vector<std::string>;

// No table has this name, so a statement about it tests a right and does nothing.
constexpr std::string_view absent = "outfall_probe";

bool has_wildcard(const std::string& pattern) { return pattern.find_first_of("*?[") != std::string::npos; }

bool is_denied(const std::function<void()>& action) try {
  action();
  return false;
} catch (const ServerError& error) {
  if (error.code == ER_NO_SUCH_TABLE || error.code == ER_BAD_DB_ERROR || error.code == ER_LOCK_WAIT_TIMEOUT)
    return false;
  if (error.code != ER_SPECIFIC_ACCESS_DENIED_ERROR && error.code != ER_ACCESS_DENIED_ERROR &&
      error.code != ER_DBACCESS_DENIED_ERROR && error.code != ER_TABLEACCESS_DENIED_ERROR &&
      error.code != ER_COLUMNACCESS_DENIED_ERROR) {
    throw;
  }
  return true;
}

// A replica's own binlog must hold what it is sent.
bool hides_replicated_changes(Server& server) {
  if (server.variable("log_slave_updates") != "OFF" && server.variable("log_replica_updates") != "OFF")
    return false;
  if (!server.is_mariadb()) return !server.query("SHOW REPLICA STATUS").empty();
  return server.query("SHOW GLOBAL STATUS LIKE 'Slaves_running'").at(0)[1] != "0";
}

void add_filters(Server& server, const Patterns& patterns, Remedies& remedies) {
  const Row status = server.status();
  const std::vector<std::string> only = split(status.at(2).value_or(""), ',');
  const auto is_left_out = [&](const std::string& pattern) {
    return std::ranges::count(only, parts_of(pattern).database) == 0;
  };
  const auto is_watched = [&](const std::string& database) {
    return !database.empty() && matches(patterns, {database});
  };
  if (!only[0].empty() && std::ranges::any_of(patterns, is_left_out))
    remedies.emplace_back("restart it with a --binlog-do-db for each watched database, or with none");
  if (std::ranges::any_of(split(status.at(3).value_or(""), ','), is_watched))
    remedies.emplace_back("restart it without --binlog-ignore-db for the watched databases");
}

Remedies missing_settings(Server& server, const MysqlOptions& options) {
  if (server.variable("binlog_row_metadata").empty())
    fail(Error::Kind::failed, "{} is too old: it must be MariaDB 10.5, MySQL 8, or later", server.shown());
  Remedies remedies;
  const auto want = [&](const std::string& variable, std::string_view value) {
    if (server.variable(variable) != value)
      remedies.push_back(fmt::format("SET GLOBAL {} = {}", variable, value.empty() ? "''" : value));
  };
  want("binlog_format", "ROW");
  want("binlog_row_image", "FULL");
  want("binlog_row_metadata", "FULL");
  want("binlog_row_value_options", "");
  if (server.variable("log_bin") != "ON") {
    remedies.emplace_back("restart it with --log-bin");
    return remedies;
  }
  // A right that these need is named with the others.
  is_denied([&] {
    add_filters(server, options.tables_on(server), remedies);
    if (hides_replicated_changes(server)) remedies.emplace_back("restart it with --log-slave-updates");
  });
  return remedies;
}

// Tables that the user may not read are not listed, so a wildcard needs a right to all that it could match.
void add_missing_grants(Server& server, const MysqlOptions& options, bool needs_locks, Remedies& remedies) {
  const std::string user = server.query("SELECT CURRENT_USER()").at(0)[0].value_or("");
  std::set<std::string> grants;
  const auto want = [&](std::string_view right, const std::string& on, const std::function<void()>& use) {
    if (!is_denied(use)) return;
    grants.insert(fmt::format("GRANT {} ON {} TO '{}'@'{}'", right, on, user.substr(0, user.rfind('@')),
                              user.substr(user.rfind('@') + 1)));
  };
  if (server.variable("log_bin") == "ON") {
    std::string file;  // None stands for the oldest.
    want("REPLICATION CLIENT", "*.*", [&] { file = server.end().file; });
    want("REPLICATION SLAVE", "*.*", [&] { static_cast<void>(BinlogReader::file_seconds(server, file)); });
  }
  for (const std::string& pattern : options.takes_snapshots ? options.tables : Patterns()) {
    const auto [database, table] = parts_of(pattern);
    const bool any_database = has_wildcard(database);
    const bool any_table = any_database || has_wildcard(table);
    const std::string probed = join(split(database, '*'), absent);
    const std::string scope = any_database ? "*." : quote_name(database) + '.';
    want("SELECT", scope + (any_table ? "*" : quote_name(table)), [&] {
      server.query(
          fmt::format("SELECT * FROM {} LIMIT 0", quoted({probed, any_table ? std::string(absent) : table})));
    });
    // It is refused for the database before the table is looked at.
    if (needs_locks) {
      want("LOCK TABLES", scope + '*', [&] {
        try {
          server.query(fmt::format("LOCK TABLES {} READ", quoted({probed, std::string(absent)})));
          server.query("UNLOCK TABLES");
        } catch (const ServerError& error) {
          if (error.code != ER_TABLEACCESS_DENIED_ERROR) throw;
        }
      });
    }
  }
  remedies.insert(remedies.end(), grants.begin(), grants.end());
}

void warn_of_cascades(Server& server, const Patterns& patterns) {
  for (const Row& database : server.query("SHOW DATABASES")) {
    if (!matches(patterns, {*database[0]})) continue;
    for (const Row& row : server.query(
             fmt::format("SELECT TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE "
                         "CONSTRAINT_SCHEMA = {} AND "
                         "(DELETE_RULE IN ('CASCADE', 'SET NULL') OR UPDATE_RULE IN ('CASCADE', 'SET NULL'))",
                         server.quote_text(*database[0])))) {
      const TableName name{*database[0], *row[0]};
      if (!matches(patterns, name)) continue;
      log::warn_once(fmt::format(
          "{} has a foreign key that cascades; the server does not log the rows that this changes",
          name.shown()));
    }
  }
}

void refuse_unless_empty(const Server& server, const Remedies& remedies) {
  if (!remedies.empty())
    fail(Error::Kind::failed, "{} is not set up to give its changes: {}", server.shown(),
         join(remedies, "; "));
}

}  // namespace

void check_settings(Server& server, const MysqlOptions& options) {
  refuse_unless_empty(server, missing_settings(server, options));
}

void check_everything(Server& server, const MysqlOptions& options) {
  Remedies remedies = missing_settings(server, options);
  const Patterns patterns = options.tables_on(server);
  const std::vector<Server::ListedTable> tables = server.tables(patterns);
  const bool needs_locks = !server.is_mariadb() || std::ranges::any_of(tables, [&](const auto& table) {
    return !server.has_free_views_of(table.engine);
  });
  add_missing_grants(server, options, needs_locks, remedies);
  refuse_unless_empty(server, remedies);
  if (tables.empty() && options.takes_snapshots)
    log::warn_once(fmt::format("no table matches {} yet", join(patterns, ", ")));
  warn_of_cascades(server, patterns);
}

}  // namespace outfall::mysql
