#include "connectors/mysql/snapshot/snapshotter.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/times.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t rows_at_once = 1024;
constexpr std::size_t bytes_at_once = 1 << 20;
constexpr Duration longest_catching_up = 3s;
constexpr Duration shortest_pause = 1s;
constexpr Duration longest_pause = 30s;

bool includes(const TableName& table_or_database, const TableName& table) {
  return table_or_database.table.empty() ? table_or_database.database == table.database
                                         : table_or_database == table;
}

}  // namespace

Snapshotter::Snapshotter(const MysqlOptions& options, SpoutContext& context, Server& server,
                         Bookmark& bookmark, Assembler& binlog, Records& records, Place start)
    : options_(options),
      context_(context),
      server_(server),
      bookmark_(bookmark),
      binlog_(binlog),
      records_(records),
      wanted_(options.tables_on(server)),
      backlog_(context.committed()),
      chunks_(server, options.typed_dates),
      awaited_(std::move(start)) {
  while (!options.takes_snapshots && !backlog_.tables().empty())
    backlog_.finish(backlog_.tables().begin()->first);
  follow_options();
}

// The changes of a transaction that has partly landed are counted under the filter that it began with.
void Snapshotter::follow_options() {
  if (!bookmark_.begun.empty()) return;
  if (bookmark_.filter.lists.back() != wanted_) {
    bookmark_.narrow_to(wanted_);
    binlog_.filter_changed();
    filter_changed_ = true;
  }
  if (!options_.takes_snapshots && bookmark_.filter.lists.size() > 1) watch_wanted();
}

void Snapshotter::watch_wanted() {
  bookmark_.filter.lists = {wanted_};
  binlog_.filter_changed();
  filter_changed_ = true;
}

bool Snapshotter::is_done() const { return bookmark_.filter.lists.size() == 1 && backlog_.tables().empty(); }

bool Snapshotter::save() {
  const bool tables_moved = backlog_.save(context_);
  return std::exchange(filter_changed_, false) || tables_moved;
}

bool Snapshotter::work() {
  if (is_done() || !binlog_.place().reaches(awaited_) || !bookmark_.begun.empty()) return false;
  if (chunks_.is_open()) {
    read_chunk();
  } else if (finding_) {
    std::exchange(finding_, nullptr)();
  } else if (bookmark_.filter.lists.size() > 1) {
    list_new_tables();
  } else if (Clock::now() >= next_try_) {
    open_chunk();
  } else {
    return false;
  }
  if (is_done()) chunks_.close();
  return true;
}

void Snapshotter::drop_stale_chunk() {
  if (chunks_.is_open() && !reading_ && Clock::now() > chunks_.opened() + longest_catching_up)
    chunks_.close();
}

void Snapshotter::list_new_tables() {
  std::vector<Server::ListedTable> tables = server_.tables(wanted_);
  awaited_ = server_.end();
  finding_ = [this, tables = std::move(tables)] {
    for (const Server::ListedTable& table : tables) {
      if (!bookmark_.filter.watches(table.name))
        backlog_.put(table.name, {.is_repeat = matches(bookmark_.former, table.name)});
    }
    watch_wanted();
  };
}

void Snapshotter::open_chunk() {
  const auto [name, progress] = *backlog_.tables().begin();
  if (!bookmark_.filter.watches(name)) return backlog_.finish(name);
  const ChunkReader::Opening opening = chunks_.open(name, progress, bookmark_.gtids);
  pause_ = opening == ChunkReader::Opening::busy ? std::clamp(2 * pause_, shortest_pause, longest_pause) : 0s;
  next_try_ = Clock::now() + pause_;
  if (opening == ChunkReader::Opening::done) {
    awaited_ = chunks_.place();
  } else if (opening == ChunkReader::Opening::gone) {
    // The binlog may yet tell what became of it.
    awaited_ = server_.end();
    finding_ = [this, gone = name] { backlog_.finish(gone); };
  } else {
    log::warn_once(
        fmt::format("the snapshot of {} waits for another session to release the table", name.shown()));
  }
}

void Snapshotter::read_chunk() {
  // MariaDB sends a transaction a moment before it shows in new views.
  if (binlog_.has_passed(awaited_)) {
    chunks_.close();
    return std::this_thread::sleep_for(10ms);
  }
  const std::shared_ptr<const Table>& table = chunks_.table();
  const std::int64_t seconds = now_ms() / 1000;
  TableProgress progress = *backlog_.find(table->name);
  if (!reading_ && chunks_.starts_over()) progress = {.is_repeat = true};
  reading_ = torn_ = true;
  if (std::exchange(progress.is_repeat, false)) records_.emit_new_start(table->name, seconds);

  // A table without a key is emitted in this one call, so that it is committed whole or not at all.
  std::size_t rows = 0;
  std::size_t bytes = 0;
  for (Cells row = chunks_.next_row(); !row.empty(); row = chunks_.next_row()) {
    records_.emit_row(table, "bootstrap-insert", seconds, row);
    ++rows;
    for (const Cell cell : row) bytes += cell.size();
    if (chunks_.is_full() || (chunks_.has_order() && (rows == rows_at_once || bytes > bytes_at_once))) {
      progress.last = key_of(*table, row);
      progress.key_order = table->key_order;
      if (!chunks_.is_full()) break;
    }
  }
  progress.rows += static_cast<std::int64_t>(rows);
  backlog_.put(table->name, std::move(progress));
  if (!chunks_.is_open() && !chunks_.is_full()) backlog_.finish(table->name);
  reading_ = chunks_.is_open();
  torn_ = false;
}

std::vector<bool> Snapshotter::landed_rows(const Changes& changes, const std::optional<Gtid>& transaction) {
  const Table& table = *changes.table;
  const TableProgress* const progress = backlog_.find(table.name);
  if (progress == nullptr) return {};
  if (chunks_.is_open() && chunks_.table()->name == table.name) chunks_.note_change(transaction);
  const std::size_t rows = changes.cells.size() / changes.row_size;
  if (!progress->last.empty() && progress->key_order != table.key_order) {
    backlog_.put(table.name, {.is_repeat = true});
    chunks_.close();
  }
  if (progress->last.empty()) return std::vector<bool>(rows);
  std::vector<Key> keys;
  keys.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row)
    keys.push_back(key_of(table, Cells(changes.cells).subspan(row * changes.row_size)));
  return are_up_to(server_, table, keys, progress->last);
}

std::optional<Effect> Snapshotter::follow(const Effect& effect) {
  const bool renames = effect.kind == Effect::Kind::rename;
  if (matches(wanted_, effect.name) || (renames && matches(wanted_, effect.new_name))) finding_ = nullptr;
  if (chunks_.is_open() &&
      (includes(effect.name, chunks_.table()->name) || effect.new_name == chunks_.table()->name))
    chunks_.close();
  if (renames) return follow_rename(effect);
  if (!bookmark_.filter.watches(effect.name)) return {};
  if (effect.kind == Effect::Kind::drop) {
    const Backlog::Tables& tables = backlog_.tables();
    for (auto table = tables.lower_bound(effect.name);
         table != tables.end() && includes(effect.name, table->first);)
      backlog_.finish((table++)->first);
  }
  return effect;
}

// To whoever reads the records, a table that leaves the watched ones is dropped, and one that joins is new.
std::optional<Effect> Snapshotter::follow_rename(const Effect& effect) {
  const bool was_watched = bookmark_.filter.watches(effect.name);
  const bool is_watched = bookmark_.filter.watches(effect.new_name);
  const TableProgress* const progress = was_watched ? backlog_.find(effect.name) : nullptr;
  if (is_watched && progress != nullptr) backlog_.put(effect.new_name, *progress);
  if (is_watched && !was_watched && options_.takes_snapshots) backlog_.put(effect.new_name, {});
  backlog_.finish(effect.name);
  if (was_watched) return is_watched ? effect : Effect{Effect::Kind::drop, effect.name};
  return is_watched ? std::optional(Effect{Effect::Kind::create, effect.new_name}) : std::nullopt;
}

}  // namespace outfall::mysql
