#pragma once

#include <functional>
#include <vector>

#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/bookmark.h"
#include "connectors/mysql/mysql_options.h"
#include "connectors/mysql/records.h"
#include "connectors/mysql/snapshot/backlog.h"
#include "connectors/mysql/snapshot/chunk_reader.h"

namespace outfall::mysql {

// Weaves the tables' existing rows into the stream of changes. A chunk of rows is emitted at the moment when
// the binlog has been read up to the chunk's own place, and a change is emitted only if its row has been.
// So at every commit, what has landed is exactly those rows as they were at the bookmark.
class Snapshotter {
 public:
  // It begins once the binlog has been read up to `start`. All that it is given outlives it.
  Snapshotter(const MysqlOptions& options, SpoutContext& context, Server& server, Bookmark& bookmark,
              Assembler& binlog, Records& records, Place start);

  // Between transactions: does a piece of work, if any is due at this place. False if the binlog must be read
  // on.
  bool work();
  // Gives up a chunk that the binlog is slow to reach, since it keeps DDL waiting.
  void drop_stale_chunk();
  // Between transactions: takes a change of `tables` into the bookmark.
  void follow_options();
  [[nodiscard]] bool is_done() const;

  // For each of the changes' rows, in their order, whether it has landed. Empty if all have.
  [[nodiscard]] std::vector<bool> landed_rows(const Changes& changes, const std::optional<Gtid>& transaction);
  // Follows a statement. Returns what it does to the watched tables, if anything.
  [[nodiscard]] std::optional<Effect> follow(const Effect& effect);

  // Advances the tables' splits. False if nothing has changed, there or in the bookmark's filter.
  bool save();
  // Whether an exception has left rows emitted that the positions do not account for.
  [[nodiscard]] bool is_torn() const { return torn_; }

 private:
  void list_new_tables();
  void open_chunk();
  void read_chunk();
  [[nodiscard]] std::optional<Effect> follow_rename(const Effect& effect);
  void watch_wanted();

  const MysqlOptions& options_;
  SpoutContext& context_;
  Server& server_;
  Bookmark& bookmark_;
  Assembler& binlog_;
  Records& records_;
  const Patterns wanted_;
  Backlog backlog_;
  ChunkReader chunks_;

  Place awaited_;
  // What was seen on the server, to be acted on at `awaited_` unless DDL comes first.
  std::function<void()> finding_;
  bool reading_ = false;
  bool torn_ = false;
  bool filter_changed_ = false;
  Clock::time_point next_try_;
  Duration pause_{};
};

}  // namespace outfall::mysql
