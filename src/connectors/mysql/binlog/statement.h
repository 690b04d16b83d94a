#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/table.h"

namespace outfall::mysql {

// One thing that a logged statement does to a table or, if the name has no table, to a database.
struct Effect {
  enum class Kind {
    create,
    alter,
    drop,
    truncate,
    rename,
    rows,  // It may change rows, which the binlog does not show. The name is empty if it could be any.
  };

  Kind kind;
  TableName name;
  TableName new_name;

  bool operator==(const Effect&) const = default;
};

// Reads no more of the statement than its verb and its tables. Those about views, users and routines have
// no effects.
[[nodiscard]] std::vector<Effect> effects_of(std::string_view sql, const std::string& database,
                                             bool backslash_escapes = true);

}  // namespace outfall::mysql
