#include "connectors/mysql/binlog/assembler.h"

#include <libdeflate.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/impasse.h"
#include "connectors/mysql/binlog/table_map.h"
#include "connectors/mysql/binlog/wire.h"

namespace outfall::mysql {
namespace {

using Type = Event::Type;

constexpr std::size_t checksum_size = 4;
constexpr std::size_t most_table_ids = 10'000;

std::optional<std::string_view> after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return {};
  return text.substr(prefix.size());
}

// Its quotes depend on the session's mode at that moment.
std::string savepoint_name(std::string_view quoted) {
  const bool has_quotes = quoted.size() > 1 && (quoted[0] == '`' || quoted[0] == '"');
  return lower_case(has_quotes ? quoted.substr(1, quoted.size() - 2) : quoted);
}

struct MariaDbFlags {
  bool is_one_statement;
  bool has_no_effect;  // The start of an ALTER in two phases, or its rollback.
};

MariaDbFlags flags_of_mariadb_gtid(const Event& event) {
  enum : unsigned { standalone = 1, has_commit_id = 2, is_xa = 64 | 128 };
  enum : unsigned { starts_alter = 2, rolls_back_alter = 8 };
  ByteCursor in(event.body);
  in.bytes(12);
  const std::uint64_t flags = take_number(in, 1);
  if ((flags & has_commit_id) != 0) in.bytes(8);
  const std::uint64_t more = (flags & is_xa) != 0 || in.empty() ? 0 : take_number(in, 1);
  return {(flags & standalone) != 0, (more & (starts_alter | rolls_back_alter)) != 0};
}

}  // namespace

Assembler::Assembler(const TableFilter& filter, std::size_t memory)
    : filter_(filter), memory_(memory), transaction_{.events = Spool(memory)} {}

void Assembler::filter_changed() {
  tables_.clear();
  prepared_.clear();
}

Transaction* Assembler::add(std::string_view bytes) try {
  const Event event = verified(bytes);
  const bool ended = take(event);
  move_past(event);
  // MariaDB makes up a list of GTIDs where it stops skipping those that we have.
  if (ended || (event.type == Type::gtid_list && (event.flags & Event::artificial) != 0)) last_end_ = place_;
  if (!ended) return nullptr;
  open_ = false;
  if (has_no_effect_) transaction_.events.truncate(0);
  return &transaction_;
} catch (const Failure& failure) {
  throw Impasse("the binlog's event at {} is damaged: {}",
                (place_.file.empty() ? next_file_ : place_).shown(), failure.what());
}

Event Assembler::verified(std::string_view bytes) {
  const Event event(bytes);
  require(event.size == bytes.size(), "its size is not what its header says");
  const bool describes_format = event.type == Type::format_description;
  if (!checksums_ && !describes_format) return event;
  require(event.body.size() >= checksum_size + (describes_format ? 1 : 0), "it ends too soon");
  const std::string_view covered = bytes.substr(0, bytes.size() - checksum_size);
  if (describes_format) checksums_ = covered.back() != 0;
  require(!checksums_ || libdeflate_crc32(0, covered.data(), covered.size()) ==
                             little_endian(bytes.substr(covered.size())),
          "its checksum is wrong");
  return Event(covered);
}

void Assembler::move_past(const Event& event) {
  if (event.type == Type::rotate || (event.type == Type::heartbeat && event.body != place_.file)) return;
  // A large transaction takes a file past what the header's 32 bits can hold.
  const std::uint32_t step = event.end - static_cast<std::uint32_t>(place_.offset);
  if (event.end != 0 && (step <= INT32_MAX || event.end > place_.offset)) place_.offset += step;
}

bool Assembler::take(const Event& event) {
  if (event.has_rows()) {
    take_rows(event);
    return false;
  }
  if (event.has_statement()) return take_statement(event);
  switch (event.type) {
    case Type::table_map:
      take_table_map(event);
      return false;
    case Type::gtid:
    case Type::tagged_gtid:
    case Type::anonymous_gtid:
    case Type::mariadb_gtid:
      begin(event);
      return false;
    case Type::xid:
      require(open_, "it ends a transaction whose start was not read");
      return true;
    case Type::xa_prepare:
      require(open_ && !event.body.empty(), "it prepares a transaction whose start was not read");
      if (const bool in_one_phase = event.body[0] != 0; !in_one_phase) {
        transaction_.events.set_aside();
        prepared_.insert_or_assign(xid_, std::exchange(transaction_.events, Spool(memory_)));
      }
      return true;
    case Type::transaction_payload:
      return take_payload(event);
    case Type::rotate: {
      ByteCursor in(event.body);
      next_file_.offset = take_number(in, 8);
      next_file_.file = in.rest();
      return false;
    }
    case Type::format_description:
      place_ = next_file_;
      file_seconds_ = event.seconds;
      open_ = false;  // The server crashed in that transaction, and rolled it back.
      return false;
    // These say nothing about rows, or belong to a statement that is judged by itself.
    case Type::stop:
    case Type::heartbeat:
    case Type::ignorable:
    case Type::rows_query:
    case Type::annotate_rows:
    case Type::previous_gtids:
    case Type::gtid_list:
    case Type::checkpoint:
    case Type::start_encryption:
    case Type::transaction_context:
    case Type::view_change:
    case Type::int_variable:
    case Type::random_seed:
    case Type::user_variable:
    case Type::begin_load:
    case Type::append_block:
    case Type::delete_file:
      return false;
    default:
      if ((event.flags & Event::may_be_ignored) != 0) return false;
      if (!open_) begin(event);
      transaction_.events.append(event.bytes);
      return is_one_statement_;
  }
}

void Assembler::begin(const Event& event) {
  require(!open_, "it starts a transaction within another");
  transaction_.gtid.reset();
  if (event.type == Type::gtid || event.type == Type::tagged_gtid || event.type == Type::mariadb_gtid)
    transaction_.gtid = Gtid::of(event);
  transaction_.start = place_;
  transaction_.events.truncate(0);
  transaction_.unseen_xid.clear();
  savepoints_.clear();
  if (tables_.size() > most_table_ids) tables_.clear();
  // In MySQL, a BEGIN follows if there is more than one statement.
  const MariaDbFlags flags =
      event.type == Type::mariadb_gtid ? flags_of_mariadb_gtid(event) : MariaDbFlags{true, false};
  is_one_statement_ = flags.is_one_statement;
  has_no_effect_ = flags.has_no_effect;
  open_ = true;
}

bool Assembler::take_statement(const Event& event) {
  require(open_, "its transaction's start was not read");
  const std::string_view sql = Query(event, scratch_).sql;
  Spool& events = transaction_.events;
  if (sql == "COMMIT") return true;
  if (sql == "ROLLBACK") return has_no_effect_ = true;
  if (sql.starts_with("XA ")) return take_xa(sql);
  if (sql == "BEGIN") {
    is_one_statement_ = false;
  } else if (const auto set = after("SAVEPOINT ", sql)) {
    savepoints_[savepoint_name(*set)] = events.size();
  } else if (const auto target = after("ROLLBACK TO ", sql)) {
    // One that was set before the first change may not be in the binlog.
    const std::uint64_t size = savepoints_[savepoint_name(*target)];
    events.truncate(size);
    std::erase_if(savepoints_, [&](const auto& savepoint) { return savepoint.second > size; });
  } else {
    events.append(event.bytes);
  }
  return is_one_statement_;
}

bool Assembler::take_xa(std::string_view sql) {
  if (const auto committed = after("XA COMMIT ", sql)) {
    savepoints_.clear();
    if (auto found = prepared_.extract(std::string(*committed))) {
      transaction_.events = std::move(found.mapped());
    } else {
      transaction_.unseen_xid = *committed;
    }
    return true;
  }
  if (const auto rolled_back = after("XA ROLLBACK ", sql)) {
    prepared_.erase(std::string(*rolled_back));
    return true;
  }
  if (const auto ended = after("XA END ", sql)) xid_ = *ended;
  return is_one_statement_ = false;
}

bool Assembler::take_payload(const Event& event) {
  bool ended = false;
  payloads_.open(event, [&](const Event& inner) {
    require(!ended && inner.type != Type::transaction_payload, "it holds more than one transaction");
    ended = take(inner);
  });
  return ended;
}

void Assembler::take_table_map(const Event& event) {
  require(open_, "its transaction's start was not read");
  const TableMap map(event);
  MappedTable& table = tables_[map.id];
  if (table.name.table != map.table || table.name.database != map.database) {
    table.name = {std::string(map.database), std::string(map.table)};
    table.watched = filter_.watches(table.name);
  }
  if (table.watched) transaction_.events.append(event.bytes);
}

void Assembler::take_rows(const Event& event) {
  require(open_, "its transaction's start was not read");
  ByteCursor in(event.body);
  const auto table = tables_.find(take_number(in, table_id_size));
  require(table != tables_.end(), "its rows are of a table that was not described");
  if (table->second.watched) transaction_.events.append(event.bytes);
}

}  // namespace outfall::mysql
