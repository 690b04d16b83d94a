#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/gtids.h"
#include "connectors/mysql/binlog/payload.h"
#include "connectors/mysql/binlog/spool.h"
#include "connectors/mysql/table_filter.h"

namespace outfall::mysql {

struct Transaction {
  std::optional<Gtid> gtid;
  Place start;
  // What was committed, of statements, rows of watched tables with their maps, and events of unknown kinds.
  Spool events;
  // Set if it commits an XA transaction whose rows came before the first event that was read.
  std::string unseen_xid;

  // The same on every server, where that is possible.
  [[nodiscard]] std::string name() const { return gtid ? gtid->text() : start.shown(); }
};

// The rows of XA transactions that are prepared, by their ids.
using Prepared = std::map<std::string, Spool>;

// Checks events, and gathers them into transactions. Each is held to its end, because a binlog may have rows
// that are then rolled back.
class Assembler {
 public:
  // The filter outlives it, and changes only between transactions.
  Assembler(const TableFilter& filter, std::size_t memory);

  // Returns the transaction that this event ends, which lasts until the next call. A damaged event is an
  // Impasse that names its place.
  Transaction* add(std::string_view bytes);
  void filter_changed();

  [[nodiscard]] bool between_transactions() const { return !open_; }
  // After the last event.
  [[nodiscard]] const Place& place() const { return place_; }
  // The same, but never within a transaction.
  [[nodiscard]] const Place& boundary() const { return open_ ? transaction_.start : place_; }
  // When that file was made. With the server, it tells the file from others of its name.
  [[nodiscard]] std::uint32_t file_seconds() const { return file_seconds_; }
  // Whether a transaction has been seen that ends after that place.
  [[nodiscard]] bool has_passed(const Place& place) const { return !place.reaches(last_end_); }
  // Where the last such transaction ended, be it one that the server skipped; empty before the first.
  [[nodiscard]] const Place& last_end() const { return last_end_; }
  [[nodiscard]] Prepared& prepared() { return prepared_; }

 private:
  struct MappedTable {
    TableName name;
    bool watched = false;
  };

  Event verified(std::string_view bytes);
  void move_past(const Event& event);
  // Each says whether the transaction has ended.
  bool take(const Event& event);
  bool take_statement(const Event& event);
  bool take_xa(std::string_view sql);
  bool take_payload(const Event& event);
  void begin(const Event& event);
  void take_table_map(const Event& event);
  void take_rows(const Event& event);

  const TableFilter& filter_;
  std::size_t memory_;
  bool checksums_ = true;
  Place place_;
  Place next_file_;
  Place last_end_;
  std::uint32_t file_seconds_ = 0;

  Transaction transaction_;
  bool open_ = false;
  bool is_one_statement_ = false;
  bool has_no_effect_ = false;
  std::string xid_;
  std::map<std::string, std::uint64_t> savepoints_;
  Prepared prepared_;
  std::unordered_map<std::uint64_t, MappedTable> tables_;
  PayloadOpener payloads_;
  Buffer scratch_;
};

}  // namespace outfall::mysql
