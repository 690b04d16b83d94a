#pragma once

#include <string>

#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog_reader.h"
#include "connectors/mysql/bookmark.h"
#include "connectors/mysql/records.h"
#include "connectors/mysql/snapshot/snapshotter.h"

namespace outfall::mysql {

// A server's changes, from the ledger's position on, for as long as the connections last.
class Feed {
 public:
  // `reader` names the task in the bookmark.
  Feed(const MysqlOptions& options, SpoutContext& context, Server& server, const std::string& reader);

  // Emits for a moment. After an exception, `advance` may still be called, unless it `is_torn`.
  void read();
  // Moves the splits past what was emitted. Moving past changes that are not watched can wait, unless `now`.
  void advance(bool now);

  [[nodiscard]] bool is_torn() const { return snapshots_.is_torn(); }
  // Whether all has been emitted that the server had when this began.
  [[nodiscard]] bool is_drained();
  // Whether it is in a transaction that `seek` could pass over.
  [[nodiscard]] bool is_in_transaction() const { return transaction_ != nullptr; }

 private:
  void read_events();
  void begin_transaction();
  void emit_changes();
  void emit_rows(const Changes& changes, std::size_t first);
  void end_transaction();

  SpoutContext& context_;
  Server& server_;
  const SplitPtr split_;
  Bookmark bookmark_;
  const Place end_at_start_;
  BinlogReader binlog_;
  ChangeReader changes_;
  Records records_;
  Snapshotter snapshots_;

  Transaction* transaction_ = nullptr;  // The one being emitted.
  std::uint64_t changes_read_ = 0;
  std::uint64_t changes_done_ = 0;  // Ahead of those read, where an earlier run was.
  Place advanced_to_;
  Clock::time_point advanced_at_ = Clock::now();
};

}  // namespace outfall::mysql
