#pragma once

#include "connectors/sql/database.h"
#include "outfall/target.h"

namespace outfall::sql {

// The table of markers, which stands beside the table that they are for.
class Markers {
 public:
  Markers(Database& database, const TableName& target);

  // Tries the grants that the others need.
  void check();
  // Another ledger from which the topology has written to the target, if there is one.
  [[nodiscard]] std::optional<std::string> find_other_ledger(const MarkerOwner& owner);

  // Begins a transaction, which holds the owner's marker until it ends.
  [[nodiscard]] Marker begin(const MarkerOwner& owner);
  void set(const MarkerOwner& owner, const Marker& marker);

 private:
  void describe();
  // Upserts the first columns.
  void write(std::span<const Value> values);

  Database& database_;
  const TableName name_;
  const std::string target_;
  std::optional<Table> table_;
};

}  // namespace outfall::sql
