#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/charset.h"
#include "outfall/bytes.h"

namespace outfall::mysql {

struct TableName {
  std::string database;
  std::string table;

  auto operator<=>(const TableName&) const = default;
  [[nodiscard]] std::string shown() const { return database + '.' + table; }
};

// A value as the server sent it. NULL has no data.
using Cell = std::string_view;
using Cells = std::span<const Cell>;

[[nodiscard]] inline bool is_null(Cell cell) { return cell.data() == nullptr; }

struct Column {
  // Their numbers are stored, within `Table::key_order`.
  enum class Kind {
    integer,
    year,
    bit,
    decimal,
    float32,
    float64,
    date,
    time,
    datetime,
    timestamp,
    text,
    binary,
    enumeration,
    set,
    json,
    uuid,
    inet4,
    inet6,
  };

  std::string name;
  Kind kind = Kind::binary;
  bool is_unsigned = false;
  unsigned size = 0;       // In bytes, if that is fixed.
  unsigned precision = 0;  // Digits of a decimal; bits of a BIT.
  unsigned scale = 0;      // Digits after the point, also of seconds.
  Collation collation;

  // Only the binlog needs these.
  unsigned length_bytes = 0;  // Before a value whose size varies.
  bool compressed = false;
  std::vector<std::string> members;  // Of an ENUM or a SET, as JSON.

  std::string label;  // "name":
};

// A table's columns at one moment, as the binlog or the snapshot describes them.
struct Table {
  // Appends a cell that is not NULL, as JSON. A damaged one is a Failure.
  using AppendValue = void (*)(const Column& column, Cell cell, Buffer& out);

  TableName name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  // The primary key's columns, in its order.
  AppendValue append_value = nullptr;

  // These, and the columns' labels, come from `prepare`.
  std::string opening;  // {"database":"shop","table":"orders"
  std::vector<std::string> key_labels;
  std::string type;             // For `record_type_field`.
  std::uint64_t key_order = 0;  // Equal for keys that sort in the same way.

  void prepare(bool typed_dates);
};

// What the binlog refers to but does not hold.
class Catalog {
 public:
  virtual ~Catalog() = default;
  [[nodiscard]] virtual bool is_mariadb() const = 0;
  // Whether the names of tables and databases are kept in lower case.
  [[nodiscard]] virtual bool folds_names() const = 0;
  // Its character set lives as long as the catalog.
  [[nodiscard]] virtual Collation collation(std::uint64_t id) = 0;
  // The type that the column has now, such as "uuid". Empty if it is gone.
  [[nodiscard]] virtual std::string declared_type(const TableName& table, const std::string& column) = 0;
};

}  // namespace outfall::mysql
