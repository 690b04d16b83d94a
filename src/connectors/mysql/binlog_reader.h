#pragma once

#include <optional>

#include "connectors/mysql/binlog/assembler.h"
#include "connectors/mysql/server.h"

namespace outfall::mysql {

// Reads a server's binlog as a replica does.
class BinlogReader {
 public:
  // Starts after those GTIDs or, without any, at that place. The server and the filter outlive it.
  BinlogReader(Server& server, const Place& place, const std::optional<GtidSet>& gtids,
               const TableFilter& filter, std::size_t memory);

  // Takes one event, and returns the transaction that it ends. An idle server sends a heartbeat soon.
  Transaction* read();
  // Gives a transaction that has an `unseen_xid` its rows, from further back in the binlog.
  void fetch_prepared_rows(Transaction& transaction);
  [[nodiscard]] Assembler& assembler() { return assembler_; }

  // When one of the server's files was made.
  [[nodiscard]] static std::uint32_t file_seconds(Server& server, const std::string& file);

 private:
  void request(const Place& place, const std::optional<GtidSet>& gtids);
  [[noreturn]] void throw_last_error() const;

  Server& server_;
  const TableFilter& filter_;
  std::size_t memory_;
  Connection connection_;
  std::string start_;
  Assembler assembler_;
};

}  // namespace outfall::mysql
