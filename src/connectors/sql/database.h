#pragma once

#include <memory>
#include <span>

#include "connectors/sql/table.h"
#include "outfall/options.h"

namespace outfall::sql {

// A lock that is not had within this time is asked for again in a new transaction.
inline constexpr std::chrono::seconds lock_patience{2};
// A worker that sends nothing for this long in the middle of a transaction loses it.
inline constexpr std::chrono::seconds longest_stall{8};
// For a server to take or to answer one statement.
inline constexpr std::chrono::minutes server_patience{5};

inline constexpr const char* markers_table = "outfall_markers";

using Row = std::vector<std::optional<std::string>>;

// One connection, for one thread at a time. Closing it undoes its transaction, and after an Error it is fit
// for nothing else. Errors are of the kinds that `Transaction` describes.
class Database {
 public:
  virtual ~Database() = default;

  virtual std::vector<Row> query(const std::string& statement) = 0;
  // By default as standard SQL has it.
  [[nodiscard]] virtual std::string quote_name(std::string_view name) const;
  [[nodiscard]] virtual std::string quote_text(std::string_view text) const;
  [[nodiscard]] std::string quote(const TableName& table) const;
  [[nodiscard]] std::string names_of(const Shape& shape) const;

  // Empty if there is no such table. An Error if it cannot take part in a transaction.
  [[nodiscard]] virtual std::optional<Table> describe(const TableName& name) = 0;
  // Each throws an Error that names the missing grant.
  virtual void check_can_create(const TableName& name) = 0;
  virtual void check_can_write(const Table& table, const Shape& shape) = 0;
  [[nodiscard]] virtual bool can_read(const Table& table) = 0;

  [[nodiscard]] virtual bool can_name_column(std::string_view name) const = 0;
  // Outside a transaction. Another worker may do the same at the same time. The columns are text, json,
  // boolean, integer, decimal or real.
  void create(const TableName& name, const Shape& columns);

  virtual void begin() = 0;
  virtual void commit() { query("COMMIT"); }
  virtual void roll_back() { query("ROLLBACK"); }
  // How many of these rows one `write` can take.
  [[nodiscard]] virtual std::size_t rows_at_once(const Table& /*table*/, const Shape& /*shape*/,
                                                 std::size_t rows) const {
    return rows;
  }
  // Inserts rows of values that have been through `fit`, or upserts them in order if the shape has a key.
  // If the database refuses any, it writes none and returns the reason, which is exact for a single row.
  [[nodiscard]] virtual std::optional<std::string> write(const Table& table, const Shape& shape,
                                                         std::span<const Value> values) = 0;

 protected:
  // For a column of a new table, whose key has so many columns.
  [[nodiscard]] virtual std::string type_for(const Column& column, std::size_t key_width) const = 0;
  [[nodiscard]] virtual std::string table_options(bool /*has_key*/) const { return {}; }
  // The standard clause that makes an insert into a table named `stored` an upsert; empty without a key.
  // `sum` has the stored and the new value as {0} and {1}.
  [[nodiscard]] std::string on_conflict(const Shape& shape, std::string_view sum) const;
};

// Where a URL leads. Making one touches nothing.
struct Server {
  std::string shown;  // With no password.
  // With `only_to_look`, a database that does not exist yet is not created.
  std::function<std::unique_ptr<Database>(bool only_to_look)> connect;
};

[[nodiscard]] Server mysql_server(const Setting& url);
[[nodiscard]] Server postgres_server(const Setting& url);
[[nodiscard]] Server sqlite_file(const Setting& url);

// A whole number in a catalogue's cell, if there is one.
[[nodiscard]] std::optional<std::int64_t> number_in(const std::optional<std::string>& cell);
// From rows of an index's name, one of its columns, and 1 if that is plain, sorted by the first.
[[nodiscard]] std::vector<Table::UniqueIndex> unique_indexes_in(const std::vector<Row>& rows);

}  // namespace outfall::sql
