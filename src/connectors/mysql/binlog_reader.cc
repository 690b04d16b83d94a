#include "connectors/mysql/binlog_reader.h"

#include <mysql.h>
#include <mysqld_error.h>
// This needs the header above.
#include <mariadb_rpl.h>

#include <random>
#include <ranges>

#include "base/activity.h"
#include "base/fail.h"
#include "connectors/mysql/binlog/impasse.h"

namespace outfall::mysql {
namespace {

// A read cannot be broken off, so this bounds how long an idle spout keeps a batch or a stop waiting.
constexpr std::chrono::nanoseconds heartbeat = std::chrono::milliseconds(50);

// A server drops a replica when another comes with its id.
unsigned random_replica_id() { return std::random_device()() | 1U << 31; }

}  // namespace

BinlogReader::BinlogReader(Server& server, const Place& place, const std::optional<GtidSet>& gtids,
                           const TableFilter& filter, std::size_t memory)
    : server_(server),
      filter_(filter),
      memory_(memory),
      connection_(server.connect_again()),
      start_(gtids ? fmt::format("the GTIDs '{}'", gtids->text()) : place.shown()),
      assembler_(filter, memory) {
  // The server must wait for as long as a slow sink keeps us from reading.
  connection_.query(fmt::format(
      "SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32', @master_heartbeat_period = "
      "{0}, "
      "@source_heartbeat_period = {0}, @mariadb_slave_capability = 4, SESSION net_write_timeout = 86400",
      heartbeat.count()));
  request(place, gtids);
}

void BinlogReader::request(const Place& place, const std::optional<GtidSet>& gtids) {
  MYSQL* const handle = connection_.handle();
  // The library's replication calls lack MySQL's command for GTIDs.
  if (gtids && !server_.is_mariadb()) {
    constexpr auto dump_by_gtids = static_cast<enum_server_command>(30);
    const std::string set = gtids->encoded();
    std::string command;
    put_number(0, 2, command);  // Flags.
    put_number(random_replica_id(), 4, command);
    put_number(0, 4, command);  // The size of a file's name.
    put_number(first_offset, 8, command);
    put_number(set.size(), 4, command);
    command += set;
    if (handle->methods->db_command(handle, dump_by_gtids, command.data(), command.size(), 1, nullptr) != 0)
      throw_last_error();
    return;
  }
  if (gtids) {
    connection_.query(
        fmt::format("SET @slave_connect_state = '{}', @slave_gtid_strict_mode = 1", gtids->text()));
  }
  const std::unique_ptr<MARIADB_RPL, decltype(&mariadb_rpl_close)> replica(mariadb_rpl_init(handle),
                                                                           mariadb_rpl_close);
  if (!replica) throw_last_error();
  mariadb_rpl_optionsv(replica.get(), MARIADB_RPL_SERVER_ID, random_replica_id());
  mariadb_rpl_optionsv(replica.get(), MARIADB_RPL_FILENAME, gtids ? "" : place.file.c_str(), std::size_t{0});
  mariadb_rpl_optionsv(replica.get(), MARIADB_RPL_START, gtids ? first_offset : place.offset);
  if (mariadb_rpl_open(replica.get()) != 0) throw_last_error();
}

// Not mariadb_rpl_fetch, which copies each event, and parses it without checking all bounds.
Transaction* BinlogReader::read() {
  MYSQL* const handle = connection_.handle();
  const unsigned long size = [&] {
    const Activity::Scope scope(Doing::waiting);
    return mysql_net_read_packet(handle);
  }();
  if (size == packet_error) throw_last_error();
  const std::string_view packet(reinterpret_cast<const char*>(handle->net.read_pos), size);
  if (packet[0] != 0) fail(Error::Kind::unavailable, "{} has stopped sending its binlog", server_.shown());
  return assembler_.add(packet.substr(1));
}

void BinlogReader::throw_last_error() const {
  if (mysql_errno(connection_.handle()) != ER_MASTER_FATAL_ERROR_READING_BINLOG)
    connection_.throw_last_error();
  const Place& place = assembler_.place();
  const std::string reason = ServerError("", 0, "", mysql_error(connection_.handle())).reason;
  if (!place.file.empty())
    throw Impasse("{} cannot read its binlog at {}: {}", server_.shown(), place.shown(), reason);
  throw Impasse("{} cannot send its binlog from {} on, which may have been purged: {}", server_.shown(),
                start_, reason);
}

void BinlogReader::fetch_prepared_rows(Transaction& transaction) {
  Prepared& prepared = assembler_.prepared();
  const std::vector<Place> files = server_.files();
  for (const Place& end : files | std::views::reverse) {
    if (!transaction.start.reaches({end.file})) continue;
    BinlogReader earlier(server_, {end.file, first_offset}, {}, filter_, memory_);
    const Place& until = end.file == transaction.start.file ? transaction.start : end;
    while (!earlier.assembler_.place().reaches(until)) earlier.read();
    prepared.merge(earlier.assembler_.prepared());
    if (auto found = prepared.extract(transaction.unseen_xid)) {
      transaction.events = std::move(found.mapped());
      return;
    }
  }
  throw Impasse("the XA transaction that commits at {} was prepared in a binlog that has been purged",
                transaction.start.shown());
}

std::uint32_t BinlogReader::file_seconds(Server& server, const std::string& file) {
  const TableFilter any;
  BinlogReader reader(server, {file, first_offset}, {}, any, 0);
  while (reader.assembler_.place().file.empty()) reader.read();
  return reader.assembler_.file_seconds();
}

}  // namespace outfall::mysql
