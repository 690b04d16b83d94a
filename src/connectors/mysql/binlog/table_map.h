#pragma once

#include <cstdint>
#include <string_view>

#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/table.h"

namespace outfall::mysql {

inline constexpr std::size_t table_id_size = 6;

// The event that describes a table before its rows.
struct TableMap {
  explicit TableMap(const Event& event);

  // With every column that a row has, and not yet prepared. An Impasse if the server left out too much.
  [[nodiscard]] Table describe(Catalog& catalog) const;

  std::uint64_t id;
  std::string_view database;
  std::string_view table;
  std::string_view description;
};

}  // namespace outfall::mysql
