#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "connectors/mysql/snapshot/keys.h"
#include "outfall/spout.h"

namespace outfall::mysql {

// How far a table's snapshot has come. It is the position of a split that is named after the table.
struct TableProgress {
  std::int64_t rows = 0;
  bool is_repeat = false;  // Records of an earlier snapshot have landed, and are not yet called off.
  Key last;                // The rows up to this key have landed, and from then on so do their changes.
  std::uint64_t key_order = 0;

  // Empty once the snapshot is done.
  [[nodiscard]] static std::optional<TableProgress> of(const Position& position);
  [[nodiscard]] Position position() const;
};

[[nodiscard]] std::string split_of(const TableName& name);

// The tables whose snapshot is not done.
class Backlog {
 public:
  using Tables = std::map<TableName, TableProgress>;

  explicit Backlog(const Positions& positions);

  [[nodiscard]] const Tables& tables() const { return tables_; }
  [[nodiscard]] const TableProgress* find(const TableName& name) const;
  void put(const TableName& name, TableProgress progress);
  void finish(const TableName& name);
  // Advances the splits of those that have changed. False if there are none.
  bool save(SpoutContext& context);

 private:
  Tables tables_;
  std::map<TableName, Position> unsaved_;
};

}  // namespace outfall::mysql
