#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/mysql/snapshot/backlog.h"
#include "connectors/mysql/snapshot/selection.h"

struct st_mysql_res;

namespace outfall::mysql {

// Reads a table in chunks of a few seconds, each as it was at one known place in the binlog.
class ChunkReader {
 public:
  ChunkReader(Server& server, bool typed_dates) : server_(server), typed_dates_(typed_dates) {}
  ~ChunkReader() { close(); }

  enum class Opening {
    done,
    busy,  // Another session has the table locked.
    gone,
  };
  // `read` is what has been read of the binlog.
  Opening open(const TableName& name, const TableProgress& progress, const std::optional<GtidSet>& read);
  // Tells of a transaction before the chunk's place that changes its table. If it is not certain that the
  // chunk shows the change, it is closed, and the next is opened under a lock.
  void note_change(const std::optional<Gtid>& transaction);
  // The rows that are left are dropped.
  void close();

  [[nodiscard]] bool is_open() const { return result_ != nullptr; }
  // These are about the last chunk that was opened.
  [[nodiscard]] const std::shared_ptr<const Table>& table() const { return selection_.table; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] Clock::time_point opened() const { return opened_; }
  // Without a key that has an order, the chunk is the whole table.
  [[nodiscard]] bool has_order() const { return !selection_.order.empty(); }
  // The table's key has changed, so the chunk is from its start, although some rows have landed.
  [[nodiscard]] bool starts_over() const { return starts_over_; }
  // Whether the row that was read last is as far as the chunk may go.
  [[nodiscard]] bool is_full() const { return has_order() && rows_ == limit_; }

  // It lasts until the next call. Empty after the last, and then the chunk is closed.
  Cells next_row();

 private:
  Opening open_under_guard(const TableName& name, const TableProgress& progress, const std::string& engine,
                           const std::optional<GtidSet>& read);
  void select(const TableProgress& progress);
  void release_guard();

  Server& server_;
  bool typed_dates_;
  std::optional<Connection> connection_;
  bool guarded_ = false;
  bool needs_lock_ = false;
  std::optional<GtidSet> certainly_shown_;  // Empty if the chunk shows exactly what is before its place.
  st_mysql_res* result_ = nullptr;
  Selection selection_;
  Place place_;
  Clock::time_point opened_;
  bool starts_over_ = false;
  std::uint64_t limit_ = 0;
  std::uint64_t next_limit_ = 0;
  std::uint64_t rows_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace outfall::mysql
