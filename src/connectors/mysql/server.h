#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/gtids.h"
#include "connectors/mysql/table_filter.h"
#include "mysql/connection.h"

namespace outfall::mysql {

// X'6162'
[[nodiscard]] std::string hex_literal(std::string_view bytes);
[[nodiscard]] std::string quoted(const TableName& name);

// One server, as it is now, and a connection for questions to it.
class Server final : public Catalog {
 public:
  explicit Server(const Url& url);
  Server(const Server&) = delete;

  [[nodiscard]] bool is_mariadb() const override { return connection_.is_mariadb(); }
  [[nodiscard]] bool folds_names() const override { return variable("lower_case_table_names") != "0"; }
  [[nodiscard]] Collation collation(std::uint64_t id) override;
  [[nodiscard]] std::string declared_type(const TableName& table, const std::string& column) override;
  [[nodiscard]] Charset& charset(const std::string& name);

  [[nodiscard]] const std::string& shown() const { return connection_.shown(); }
  // Tells it from its primary and its replicas.
  [[nodiscard]] const std::string& identity() const { return identity_; }
  // One of the global variables that replication rests on. Empty if the server has none of that name.
  [[nodiscard]] std::string variable(const std::string& name) const;
  std::vector<Row> query(std::string_view statement) { return connection_.query(statement); }
  [[nodiscard]] std::string quote_text(std::string_view text) const { return connection_.quote_text(text); }
  // "TABLE_SCHEMA = 'shop' AND TABLE_NAME = 'orders'"
  [[nodiscard]] std::string condition_for(const TableName& table) const;
  // While it holds a lock, the server is to drop this connection if we stall.
  void limit_silence(bool limited);
  // `unavailable` if the address now leads to another server.
  [[nodiscard]] Connection connect_again() const;

  // The binlog's file and offset, its two filters, and in MySQL its GTIDs.
  [[nodiscard]] Row status();
  [[nodiscard]] Place end();
  // The end of each file of the binlog, oldest first.
  [[nodiscard]] std::vector<Place> files();
  // Each is empty if the server has no GTIDs. All that it has had, and what stands before its end or a place.
  [[nodiscard]] std::optional<GtidSet> history();
  [[nodiscard]] std::optional<GtidSet> gtids_at_end();
  [[nodiscard]] std::optional<GtidSet> gtids_at(const Place& place);

  struct ListedTable {
    TableName name;
    std::string engine;
    std::int64_t rows;  // An estimate.
  };
  // Whether it can tell, without a lock, where in the binlog a view of such a table stands.
  [[nodiscard]] bool has_free_views_of(std::string_view engine) const {
    return is_mariadb() && engine == "InnoDB";
  }
  [[nodiscard]] std::vector<ListedTable> tables(const Patterns& patterns);

 private:
  [[nodiscard]] std::optional<GtidSet> gtids_of(std::string_view expression);

  Url url_;
  Connection connection_;
  std::map<std::string, std::string> variables_;
  std::string identity_;
  std::map<std::string, Charset> charsets_;
  std::map<std::uint64_t, Collation> collations_;
};

}  // namespace outfall::mysql
