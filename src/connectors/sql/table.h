#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outfall::sql {

struct TableName {
  std::string schema;  // Empty for the connection's own.
  std::string name;

  [[nodiscard]] std::string shown() const { return schema.empty() ? name : schema + '.' + name; }
};

struct Column {
  // Types fall into these by what a database would change without a word.
  enum class Type {
    other,  // Takes text, which the database reads strictly.
    text,
    binary,
    json,
    boolean,
    integer,
    decimal,
    single,
    real,
    date,
    time,
    datetime,  // Has no zone, or takes none in its input.
    instant,
    any,      // SQLite's: keeps each value as it is.
    numeric,  // SQLite's: the same, but makes a number of any text that reads as one.
  };
  enum class Role { plain, key, add };

  std::string name;
  Type type = Type::other;
  Role role = Role::plain;
  std::string declared;                // Its type in the database's words.
  std::optional<std::int64_t> scale;   // The most digits after the point, of a number or of seconds.
  std::optional<std::int64_t> length;  // The most characters.
  bool nullable = true;
  bool has_default = false;
  std::string bare_type;  // PostgreSQL's: without the limits that a cast would meet by cutting.
};

// The columns that one statement writes.
using Shape = std::vector<const Column*>;

struct Table {
  struct Check {
    std::vector<std::string> columns;
    std::string condition;
  };
  struct UniqueIndex {
    std::vector<std::string> columns;
    bool is_plain = true;  // Of whole columns and all rows, and checked at once.
  };

  std::string shown;
  std::string quoted;
  std::vector<Column> columns;  // Without those that the database computes.
  std::vector<UniqueIndex> unique;
  bool has_triggers = false;
  bool refers_to_itself = false;
  std::vector<Check> checks;      // PostgreSQL's.
  bool has_row_security = false;  // PostgreSQL's.

  // The column of that very name, or else of that name in another letter case; null if none.
  [[nodiscard]] const Column* find(std::string_view field) const;
  // An Error if the field has no column, or the shape has that already.
  void add_column_of(std::string_view field, Shape& shape) const;
  // An Error if a column is missing or unfit, or the key has no unique index.
  void assign_roles(const std::vector<std::string>& key, const std::vector<std::string>& add);
  [[nodiscard]] bool is_key(const UniqueIndex& index) const;
  [[nodiscard]] Shape all_columns() const;
};

// What `item` makes of each column, with those that are empty left out.
[[nodiscard]] std::string list(const Shape& shape, const std::function<std::string(const Column&)>& item,
                               std::string_view separator = ", ");
[[nodiscard]] Shape keys_of(const Shape& shape);

}  // namespace outfall::sql
