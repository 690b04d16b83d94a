#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "outfall/tuple.h"
#include "schema/type.h"

namespace outfall {

enum class Dialect {
  hive,   // Also for a Spark with Hive support.
  spark,  // With Spark's own readers.
};

// What a CREATE TABLE statement says of a format's files.
struct TableClause {
  std::vector<schema::Type> columns;
  std::string storage;                  // "ROW FORMAT ... STORED AS ...", or "USING ... OPTIONS (...)".
  std::vector<std::string> properties;  // For TBLPROPERTIES: 'name'='value'.
  std::vector<std::string> remarks;     // What the table's users need to know, one line each.
  bool by_position = false;             // Readers go by the order of the columns, and not by their names.
  // If not null, it makes one more property from the columns that are left beside the partition keys.
  std::string (*property_of)(const std::vector<schema::Type>& columns) = nullptr;
};

// A record format that also derives from this can be described by `outfall ddl`.
class Tabular {
 public:
  virtual ~Tabular() = default;
  // `schema` is the files' own for a format that takes rows. For another it is the sink's option, and may
  // have no fields. A usage Error if no table can read the files.
  [[nodiscard]] virtual TableClause table(const Stream& input, const schema::Type& schema,
                                          Dialect dialect) const = 0;
};

// A string literal that Hive and Spark read as those bytes.
[[nodiscard]] std::string sql_text(std::string_view text);

// The schema's field of that name, or else a string.
[[nodiscard]] schema::Type column_of(const schema::Type& schema, const std::string& name);
// The type by which readers of text get the value right, which for a time or bytes is a string.
[[nodiscard]] schema::Type as_text_has_it(schema::Type type);

}  // namespace outfall
