#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/varint.h"
#include "connectors/mysql/binlog/assembler.h"
#include "connectors/mysql/binlog/statement.h"
#include "connectors/mysql/table.h"

namespace outfall::mysql {

// A few changes of one kind to the rows of one table, or else one statement.
struct Changes {
  std::uint32_t seconds = 0;
  std::size_t count = 0;

  std::shared_ptr<const Table> table;  // Null for a statement.
  bool has_before = false;
  bool has_after = false;
  std::vector<Cell> cells;
  std::size_t row_size = 0;  // In cells, of which the last may be hidden from the table's columns.

  std::string sql;
  std::vector<Effect> effects;

  // Each is empty if there is no such row.
  [[nodiscard]] Cells before(std::size_t change) const { return row(has_before, change, 0); }
  [[nodiscard]] Cells after(std::size_t change) const { return row(has_after, change, has_before ? 1 : 0); }

 private:
  [[nodiscard]] Cells row(bool exists, std::size_t change, std::size_t second) const {
    if (!exists) return {};
    return Cells(cells).subspan((change * (has_before && has_after ? 2 : 1) + second) * row_size, row_size);
  }
};

// Reads the changes of committed transactions.
class ChangeReader {
 public:
  // The catalog and the filter outlive it.
  ChangeReader(Catalog& catalog, const TableFilter& filter, bool typed_dates)
      : catalog_(catalog), filter_(filter), typed_dates_(typed_dates) {}

  void start(Transaction& transaction);
  // Null after the last. They last until the next call. What cannot be landed is an Impasse that names its
  // place.
  const Changes* next();
  // Whether those were certainly the last.
  [[nodiscard]] bool is_exhausted() const { return rows_.empty() && transaction_->events.is_read(); }
  // For a value of the last changes that proves to be damaged.
  [[noreturn]] void refuse(const Failure& failure) const;

 private:
  struct KnownTable {
    std::string map;
    std::shared_ptr<const Table> table;
    std::vector<Column> layout;  // With the columns that only the binlog shows.
  };

  // Each says whether `changes_` is ready.
  bool take(const Event& event);
  bool take_statement(const Event& event);
  void take_table_map(const Event& event);
  void begin_rows(const Event& event);
  void split_rows();
  void split_row();
  void judge_unlogged_rows(const TableName& name) const;
  [[nodiscard]] std::string place() const;

  Catalog& catalog_;
  const TableFilter& filter_;
  bool typed_dates_;
  std::unordered_map<std::uint64_t, KnownTable> tables_;
  Transaction* transaction_ = nullptr;
  std::uint32_t event_start_ = 0;
  const std::vector<Column>* layout_ = nullptr;
  ByteCursor rows_{{}};
  Buffer scratch_;
  Changes changes_;
};

}  // namespace outfall::mysql
