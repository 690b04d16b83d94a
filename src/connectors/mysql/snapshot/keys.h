#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/server.h"
#include "connectors/mysql/table.h"

namespace outfall::mysql {

// The values of a primary key, as SQL that compares in the order of its index.
using Key = std::vector<std::string>;

// Whether a column of that kind can be in a Key.
[[nodiscard]] bool has_order(Column::Kind kind);
[[nodiscard]] Key key_of(const Table& table, Cells row);
// The condition for rows that come after that key.
[[nodiscard]] std::string condition_after(const Table& table, const Key& key);
// For each key, whether it is `last` or comes before it. Unless they are whole numbers, the server is asked.
[[nodiscard]] std::vector<bool> are_up_to(Server& server, const Table& table, const std::vector<Key>& keys,
                                          const Key& last);

}  // namespace outfall::mysql
