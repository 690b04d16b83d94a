#include "connectors/mysql/positions.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog_reader.h"
#include "connectors/mysql/bookmark.h"
#include "connectors/mysql/snapshot/backlog.h"

namespace outfall::mysql {
namespace {

constexpr std::size_t memory = 8 << 20;
constexpr Duration longest_count = std::chrono::seconds(2);

std::uint64_t bytes_from(const Place& place, const std::vector<Place>& files) {
  std::uint64_t bytes = 0;
  for (const Place& end : files) {
    if (end.reaches(place)) bytes += end.offset - (end.file == place.file ? place.offset : 0);
  }
  return bytes;
}

std::int64_t count_records(const Changes& changes, const TableFilter& filter) {
  if (changes.table) return static_cast<std::int64_t>(changes.count);
  return std::ranges::count_if(changes.effects,
                               [&](const Effect& effect) { return filter.watches(effect.name); });
}

// Counts the changes that wait. Of a long binlog it reads the start, and takes the rest to be like it.
Lag binlog_lag(Server& server, const Bookmark& bookmark) {
  bookmark.confirm(server);
  const std::vector<Place> files = server.files();
  BinlogReader binlog(server, bookmark.place, bookmark.gtids, bookmark.filter, memory);
  ChangeReader reader(server, bookmark.filter, false);
  const Place& place = binlog.assembler().place();
  Lag lag;
  std::uint64_t all_bytes = 0;
  for (const auto until = Clock::now() + longest_count; !place.reaches(files.back());) {
    Transaction* const transaction = binlog.read();
    if (transaction == nullptr || bookmark.is_past(server, *transaction, binlog.assembler().place()))
      continue;
    if (all_bytes == 0) all_bytes = bytes_from(transaction->start, files);
    reader.start(*transaction);
    while (const Changes* const changes = reader.next()) {
      if (lag.records == 0)
        lag.time_ms = std::max<std::int64_t>(now_ms() - changes->seconds * std::int64_t{1000}, 0);
      lag.records += count_records(*changes, bookmark.filter);
    }
    if (Clock::now() > until) break;
  }
  if (const std::uint64_t left = bytes_from(place, files); left > 0 && left < all_bytes)
    lag.records += static_cast<std::int64_t>(1.0L * lag.records * left / (all_bytes - left));
  for (const auto& [name, changes] : bookmark.begun) lag.records -= static_cast<std::int64_t>(changes);
  return lag.records > 0 ? lag : Lag();
}

void pass_one_transaction(Server& server, Bookmark& bookmark) {
  bookmark.confirm(server);
  const Place end = server.end();
  const TableFilter nothing{{Patterns()}};
  BinlogReader binlog(server, bookmark.place, bookmark.gtids, nothing, memory);
  while (!binlog.assembler().place().reaches(end)) {
    const Transaction* const transaction = binlog.read();
    if (transaction == nullptr || bookmark.is_past(server, *transaction, binlog.assembler().place()))
      continue;
    if (bookmark.gtids && transaction->gtid) bookmark.gtids->add(*transaction->gtid);
    return bookmark.move_to(server, binlog.assembler().place(), bookmark.gtids);
  }
}

// While MariaDB skips up to the GTIDs, it still sends what has none, such as an incident. Only the place
// tells that this is past.
Place place_after(Server& server, const GtidSet& gtids) {
  const Place end = server.end();
  const TableFilter nothing{{Patterns()}};
  BinlogReader binlog(server, {}, gtids, nothing, memory);
  Place after;
  for (Place seen; !binlog.assembler().place().reaches(end); seen = binlog.assembler().last_end()) {
    const Transaction* const transaction = binlog.read();
    if (transaction != nullptr && transaction->gtid) break;
    if (transaction == nullptr && binlog.assembler().last_end() != seen)
      after = binlog.assembler().last_end();
  }
  return after;
}

void move_to_place(Server& server, Bookmark& bookmark, const Place& place) {
  const std::optional<GtidSet> gtids = server.gtids_at(place);
  if (!gtids && server.history()) {
    fail(Error::Kind::usage, "--to: {} cannot tell its GTIDs at {}; give those instead", server.shown(),
         place.shown());
  }
  bookmark.move_to(server, place, gtids);
}

void move(Server& server, Bookmark& bookmark, const std::string& where) {
  const std::string word = lower_case(where);
  if (word == "next") return pass_one_transaction(server, bookmark);
  if (word == "latest") return bookmark.move_to_end(server);
  if (word == "snapshot") {
    bookmark.narrow_to({});
    return bookmark.move_to_end(server);
  }
  const std::vector<Place> files = server.files();
  if (word == "earliest") return move_to_place(server, bookmark, {files.at(0).file, first_offset});
  const std::size_t colon = where.rfind(':');
  const auto file = std::ranges::find(files, where.substr(0, colon), &Place::file);
  const std::uint64_t offset = parse_integer(where.substr(colon + 1)).value_or(0);
  if (file != files.end() && offset >= first_offset && offset <= file->offset)
    return move_to_place(server, bookmark, {file->file, offset});
  const std::optional<GtidSet> gtids = GtidSet::parse(where);
  const std::optional<GtidSet> history = server.history();
  if (!gtids || !history || !history->contains(*gtids)) {
    fail(Error::Kind::usage,
         "--to: '{}' is not snapshot, next, earliest, latest, or a FILE:OFFSET or GTIDs of {}", where,
         server.shown());
  }
  bookmark.move_to(server, server.is_mariadb() ? place_after(server, *gtids) : Place(), gtids);
}

}  // namespace

std::map<std::string, Lag> measure_lag(const MysqlOptions& options, const Positions& positions) {
  const auto position = positions.find(binlog_split);
  if (position == positions.end()) return {};
  const Bookmark bookmark = Bookmark::parse(position->second.detail);
  Server server(options.url);
  std::map<std::string, Lag> lags{{std::string(binlog_split), binlog_lag(server, bookmark)}};
  const Backlog backlog(positions);
  if (!options.takes_snapshots) return lags;
  for (const Server::ListedTable& table : server.tables(options.tables_on(server))) {
    const TableProgress* const progress = backlog.find(table.name);
    if (progress == nullptr && bookmark.filter.watches(table.name)) continue;
    lags[split_of(table.name)].records =
        std::max<std::int64_t>(table.rows - (progress == nullptr ? 0 : progress->rows), 1);
  }
  return lags;
}

Position locate_position(const MysqlOptions& options, std::string_view split, const Position& current,
                         std::string_view where) {
  if (split != binlog_split) {
    if (lower_case(where) != "snapshot" && lower_case(where) != "earliest")
      fail(Error::Kind::usage, "--to: a table can only go to `snapshot`, which lands it afresh");
    return TableProgress{.is_repeat = true}.position();
  }
  Server server(options.url);
  Bookmark bookmark = Bookmark::parse(current.detail);
  move(server, bookmark, std::string(where));
  bookmark.reader.clear();
  return {current.offset, bookmark.detail(), current.time_ms};
}

}  // namespace outfall::mysql
