#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/binlog/statement.h"
#include "connectors/mysql/table.h"
#include "outfall/spout.h"

namespace outfall::mysql {

[[nodiscard]] Stream change_stream(const std::vector<std::string>& columns);

// Emits changes as records in Maxwell's JSON, and numbers them. After an exception, nothing was emitted.
class Records {
 public:
  // It goes on from the split's position.
  Records(SpoutContext& context, SplitPtr split, std::int64_t epoch);

  // `type` is a literal. `old` is empty unless it is an update.
  void emit_row(const std::shared_ptr<const Table>& table, std::string_view type, std::int64_t seconds,
                Cells data, Cells old = {});
  void emit_ddl(const Effect& effect, std::string_view sql, std::int64_t seconds);
  // Says that a table's earlier records are out of date, and that all of its rows follow.
  void emit_new_start(const TableName& name, std::int64_t seconds);

  [[nodiscard]] std::int64_t count() const { return count_; }
  // Of the last record.
  [[nodiscard]] std::int64_t time_ms() const { return time_ms_; }

 private:
  // A stretch of the record.
  struct Span {
    std::size_t start = 0;
    std::size_t size = 0;

    [[nodiscard]] std::string_view of(std::string_view record) const { return record.substr(start, size); }
  };

  void begin(const Table& table, std::string_view type, std::int64_t seconds);
  Span append_object(const Table& table, Cells row, Cells unless_as_in, std::vector<Span>& values);
  void emit_notice(TableName name, std::string_view type, std::int64_t seconds, std::string_view sql,
                   const TableName& new_name);
  Value* emit(const std::shared_ptr<const Table>& table, std::string_view type, std::int64_t seconds);
  [[nodiscard]] Value field_of(const Column& column, std::string_view json);

  SpoutContext& context_;
  SplitPtr split_;
  std::vector<std::string> columns_;
  bool makes_keys_;
  std::int64_t count_;
  std::int64_t time_ms_;
  std::string position_;  // Of the next record.

  Buffer record_;
  Buffer scratch_;
  Span position_span_;
  std::vector<Span> data_values_;
  std::vector<Span> old_values_;
  Block* block_ = nullptr;  // Of the last record.
};

}  // namespace outfall::mysql
