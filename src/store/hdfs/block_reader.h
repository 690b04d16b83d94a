#pragma once

#include <cstdint>
#include <string>

#include "net/socket.h"
#include "outfall/bytes.h"
#include "store/hdfs/block.h"
#include "store/hdfs/client.h"

namespace outfall::hdfs {

// Reads one replica of a block from `offset` to its end, and hands on no byte before checking it.
// A wrong checksum is `failed`; any other error is `unavailable`.
class BlockReader {
 public:
  BlockReader(const LocatedBlock& located, const Replica& replica, std::uint64_t offset, Client& client,
              std::chrono::milliseconds timeout);

  // At least one byte. It must not be called at the end of the block.
  std::size_t read(char* into, std::size_t size);

 private:
  struct Packet {
    std::uint64_t offset;
    std::size_t size;
  };

  Packet receive_header();
  void receive_data(const Packet& packet, char* into);

  net::Socket socket_;
  std::uint64_t position_;  // Of the next byte to take from a packet.
  const std::uint64_t end_;
  std::uint32_t checksum_type_ = 0;
  std::size_t chunk_size_ = 0;
  Buffer checksums_;
  Buffer data_;
  std::string_view unread_;  // In `data_`.
};

// How much of a growing block its readers may see.
[[nodiscard]] std::uint64_t visible_size(const LocatedBlock& located, const Settings& settings);

}  // namespace outfall::hdfs
