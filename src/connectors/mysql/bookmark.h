#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "connectors/mysql/binlog/assembler.h"
#include "connectors/mysql/server.h"
#include "outfall/spout.h"

namespace outfall::mysql {

// Its offset counts the records, and its detail is a Bookmark.
inline constexpr std::string_view binlog_split = "binlog";

// How far the binlog has been read.
struct Bookmark {
  std::int64_t epoch = 0;  // When the ledger began, in seconds: it leads each record's position.
  std::string reader;      // The task that moved it last.
  TableFilter filter;
  Patterns former;  // What was watched earlier.

  // All before these has been read. The place holds on that server alone.
  std::optional<GtidSet> gtids;
  std::string server;
  Place place;
  std::uint32_t file_seconds = 0;
  // How many changes have been read of a transaction that comes next, by its name.
  std::map<std::string, std::uint64_t> begun;

  [[nodiscard]] static Bookmark parse(std::string_view detail);
  [[nodiscard]] std::string detail() const;

  void move_to(Server& on, const Place& to, std::optional<GtidSet> gtids_there);
  void move_to_end(Server& on);
  // Stops watching what those patterns leave out. What they add is watched once it has been listed.
  void narrow_to(const Patterns& patterns);
  // A server that looks for our GTIDs sends again whatever has none, such as an incident.
  [[nodiscard]] bool is_past(const Server& on, const Transaction& transaction, const Place& its_end) const {
    return !transaction.gtid && server == on.identity() && place.reaches(its_end);
  }
  // An Impasse unless that server's binlog goes on from here.
  void confirm(Server& on) const;
};

}  // namespace outfall::mysql
