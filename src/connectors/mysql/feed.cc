#include "connectors/mysql/feed.h"

#include <algorithm>

namespace outfall::mysql {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_call = 2ms;
constexpr int events_at_once = 64;
constexpr auto idle_advance_every = 10s;

Bookmark confirmed(const Split& split, Server& server, const std::string& reader) {
  Bookmark bookmark = Bookmark::parse(split.position()->detail);
  bookmark.confirm(server);
  bookmark.reader = reader;
  return bookmark;
}

}  // namespace

// The binlog's split is claimed before the tables' are read. If another worker commits in between, our
// commit is then refused.
Feed::Feed(const MysqlOptions& options, SpoutContext& context, Server& server, const std::string& reader)
    : context_(context),
      server_(server),
      split_(context.claim(binlog_split)),
      bookmark_(confirmed(*split_, server, reader)),
      end_at_start_(server.end()),
      binlog_(server, bookmark_.place, bookmark_.gtids, bookmark_.filter, context.info().memory / 8),
      changes_(server, bookmark_.filter, options.typed_dates),
      records_(context, split_, bookmark_.epoch),
      snapshots_(options, context, server, bookmark_, binlog_.assembler(), records_, end_at_start_),
      advanced_to_(bookmark_.place) {}

bool Feed::is_drained() {
  return transaction_ == nullptr && binlog_.assembler().boundary().reaches(end_at_start_) &&
         snapshots_.is_done();
}

void Feed::read() {
  snapshots_.drop_stale_chunk();
  for (const auto until = Clock::now() + longest_call; Clock::now() < until;) {
    if (context_.draining() && is_drained()) return;
    if (transaction_ == nullptr && !(binlog_.assembler().between_transactions() && snapshots_.work()))
      read_events();
    if (transaction_ != nullptr) emit_changes();
  }
}

void Feed::read_events() {
  for (int events = 0; events < events_at_once; ++events) {
    transaction_ = binlog_.read();
    if (transaction_ != nullptr) return begin_transaction();
    if (binlog_.assembler().between_transactions()) return;
  }
}

void Feed::begin_transaction() {
  changes_read_ = changes_done_ = 0;
  if (!bookmark_.begun.empty()) {
    const auto begun = bookmark_.begun.find(transaction_->name());
    if (begun != bookmark_.begun.end()) changes_done_ = begun->second;
  }
  if (bookmark_.is_past(server_, *transaction_, binlog_.assembler().place())) return end_transaction();
  if (!transaction_->unseen_xid.empty()) binlog_.fetch_prepared_rows(*transaction_);
  changes_.start(*transaction_);
}

void Feed::emit_changes() {
  const Changes* const changes = changes_.next();
  if (changes == nullptr) return end_transaction();
  const std::uint64_t first = changes_done_ - changes_read_;
  changes_read_ += changes->count;
  if (first >= changes->count) return;
  if (changes->table) {
    emit_rows(*changes, first);
  } else {
    for (const Effect& effect : changes->effects) {
      if (const auto seen = snapshots_.follow(effect))
        records_.emit_ddl(*seen, changes->sql, changes->seconds);
    }
    ++changes_done_;
  }
  if (changes_.is_exhausted()) end_transaction();
}

// An update that moves a row into the part of a table that has landed is an insert, and out of it a delete.
void Feed::emit_rows(const Changes& changes, std::size_t first) try {
  const std::vector<bool> landed = snapshots_.landed_rows(changes, transaction_->gtid);
  const std::size_t rows_each = changes.has_before && changes.has_after ? 2 : 1;
  for (std::size_t change = first; change < changes.count; ++change, ++changes_done_) {
    const bool had = changes.has_before && (landed.empty() || landed[change * rows_each]);
    const bool has = changes.has_after && (landed.empty() || landed[(change + 1) * rows_each - 1]);
    if (has) {
      records_.emit_row(changes.table, had ? "update" : "insert", changes.seconds, changes.after(change),
                        had ? changes.before(change) : Cells());
    } else if (had) {
      records_.emit_row(changes.table, "delete", changes.seconds, changes.before(change));
    }
  }
} catch (const Failure& failure) {
  changes_.refuse(failure);
}

void Feed::end_transaction() {
  const Transaction& transaction = *std::exchange(transaction_, nullptr);
  if (bookmark_.gtids && transaction.gtid) bookmark_.gtids->add(*transaction.gtid);
  if (bookmark_.begun.empty()) return;
  bookmark_.begun.erase(transaction.name());
  snapshots_.follow_options();
}

void Feed::advance(bool now) {
  const Assembler& binlog = binlog_.assembler();
  const Place& place = transaction_ != nullptr ? transaction_->start : binlog.boundary();
  // A server that looks for our GTIDs starts further back than we are.
  if (!place.file.empty() && (bookmark_.server != server_.identity() || place.reaches(bookmark_.place))) {
    bookmark_.server = server_.identity();
    bookmark_.place = place;
    bookmark_.file_seconds = binlog.file_seconds();
  }
  if (transaction_ != nullptr && changes_done_ > 0) bookmark_.begun[transaction_->name()] = changes_done_;

  const bool emitted = snapshots_.save() || records_.count() != split_->position()->offset;
  const bool in_new_file = bookmark_.place.file != advanced_to_.file;
  const bool is_due = now || in_new_file || Clock::now() >= advanced_at_ + idle_advance_every;
  if (!emitted && (!is_due || bookmark_.place == advanced_to_)) return;
  // The file that we have left may be purged at any time. With no records waiting, a commit ends no file.
  if (in_new_file && context_.committed(binlog_split)->offset == records_.count())
    context_.request_commit(1s);
  context_.advance(split_, {records_.count(), bookmark_.detail(), records_.time_ms()});
  advanced_to_ = bookmark_.place;
  advanced_at_ = Clock::now();
}

}  // namespace outfall::mysql
