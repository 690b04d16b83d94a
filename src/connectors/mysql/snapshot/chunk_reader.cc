#include "connectors/mysql/snapshot/chunk_reader.h"

#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/text.h"

namespace outfall::mysql {
namespace {

constexpr std::uint64_t first_limit = 4096;
constexpr std::uint64_t fastest_growth = 16;
// An ALTER waits for the end of a chunk, and all other use of the table waits behind the ALTER.
constexpr std::chrono::duration<double> chunk_time{2};

Place place_of_view(Connection& connection) {
  Place place;
  for (const Row& row : connection.query("SHOW STATUS LIKE 'binlog\\_snapshot\\_%'")) {
    const std::string name = lower_case(*row[0]);
    if (name.ends_with("_file")) place.file = *row[1];
    if (name.ends_with("_position")) place.offset = parse_integer(*row[1]).value_or(0);
  }
  return place;
}

}  // namespace

ChunkReader::Opening ChunkReader::open(const TableName& name, const TableProgress& progress,
                                       const std::optional<GtidSet>& read) {
  if (!selection_.table || selection_.table->name != name) {
    next_limit_ = first_limit;
    needs_lock_ = false;
  }
  if (!connection_) {
    connection_.emplace(server_.connect_again());
    connection_->query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    // If a sink holds us up, the server is to end the view.
    connection_->query("SET SESSION wait_timeout = 60, net_write_timeout = 60");
  }
  const std::vector<Row> engines =
      server_.query("SELECT ENGINE FROM information_schema.TABLES WHERE " + server_.condition_for(name));
  Opening opening = Opening::busy;
  try {
    opening =
        open_under_guard(name, progress, engines.empty() ? "InnoDB" : engines[0][0].value_or("InnoDB"), read);
  } catch (const ServerError& error) {
    const bool is_gone = error.code == ER_NO_SUCH_TABLE || error.code == ER_BAD_DB_ERROR;
    if (!is_gone && error.kind() != Error::Kind::superseded) throw;
    if (is_gone) opening = Opening::gone;
  }
  release_guard();
  if (opening != Opening::done) close();
  if (opening == Opening::busy) needs_lock_ = false;
  return opening;
}

void ChunkReader::note_change(const std::optional<Gtid>& transaction) {
  if (!certainly_shown_) return;
  GtidSet one;
  if (transaction) one.add(*transaction);
  if (transaction && certainly_shown_->contains(one)) return;
  needs_lock_ = true;
  close();
}

// The other connection guards the table from DDL until the view has its own hold on it.
// Only MariaDB tells a view's place. In MySQL, it lies between the GTIDs before and the binlog's end after,
// which is enough if the table did not change in between. Else the guard keeps writers out for that moment.
ChunkReader::Opening ChunkReader::open_under_guard(const TableName& name, const TableProgress& progress,
                                                   const std::string& engine,
                                                   const std::optional<GtidSet>& read) {
  const bool is_free = server_.has_free_views_of(engine);
  certainly_shown_ =
      !is_free && engine == "InnoDB" && read && !needs_lock_ ? server_.gtids_at_end() : std::nullopt;
  if (certainly_shown_ && !certainly_shown_->contains(*read)) certainly_shown_.reset();
  const bool locks = !is_free && !certainly_shown_;
  const std::string touch = fmt::format("SELECT 1 FROM {} LIMIT 0", quoted(name));
  server_.limit_silence(true);
  guarded_ = true;
  server_.query(locks ? fmt::format("LOCK TABLES {} READ", quoted(name)) : "BEGIN");
  if (!locks) server_.query(touch);
  connection_->query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  place_ = is_free ? place_of_view(*connection_) : server_.end();
  connection_->query(touch);
  // Other engines have no views, and keep their rows still only while a statement runs.
  if (engine == "InnoDB") release_guard();

  std::optional<Selection> selection = Selection::of(server_, name, typed_dates_);
  if (!selection) return Opening::gone;
  if (selection->engine != engine) return Opening::busy;

  selection_ = std::move(*selection);
  select(progress);
  return Opening::done;
}

void ChunkReader::release_guard() {
  if (!std::exchange(guarded_, false)) return;
  server_.query("UNLOCK TABLES");
  server_.query("ROLLBACK");
  server_.limit_silence(false);
}

void ChunkReader::select(const TableProgress& progress) {
  starts_over_ = !progress.last.empty() && (!has_order() || progress.key_order != table()->key_order);
  limit_ = next_limit_;
  rows_ = 0;
  std::string sql = selection_.select;
  if (!progress.last.empty() && !starts_over_) sql += " WHERE " + condition_after(*table(), progress.last);
  if (has_order()) sql += fmt::format(" ORDER BY {} LIMIT {}", selection_.order, limit_);
  opened_ = Clock::now();
  if (mysql_real_query(connection_->handle(), sql.data(), sql.size()) == 0)
    result_ = mysql_use_result(connection_->handle());
  if (result_ == nullptr) connection_->throw_last_error();
  cells_.resize(table()->columns.size());
}

Cells ChunkReader::next_row() {
  if (MYSQL_ROW row = mysql_fetch_row(result_)) {
    const unsigned long* const sizes = mysql_fetch_lengths(result_);
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] = {row[i], sizes[i]};
    ++rows_;
    return cells_;
  }
  if (mysql_errno(connection_->handle()) != 0) connection_->throw_last_error();
  mysql_free_result(std::exchange(result_, nullptr));
  connection_->query("ROLLBACK");
  const double fitting = static_cast<double>(limit_) * (chunk_time / (Clock::now() - opened_));
  next_limit_ = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(fitting), first_limit / fastest_growth,
                                          limit_ * fastest_growth);
  return {};
}

void ChunkReader::close() {
  if (result_ != nullptr) {
    mariadb_cancel(connection_->handle());  // Or the library would read all that is left.
    mysql_free_result(std::exchange(result_, nullptr));
  }
  connection_.reset();
}

}  // namespace outfall::mysql
