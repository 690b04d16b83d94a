#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "net/socket.h"

namespace outfall::hdfs {

struct Block {
  std::string pool;
  std::uint64_t id = 0;
  std::uint64_t generation = 0;
  std::uint64_t size = 0;
};

// A DataNode that holds a block, or is to.
struct Replica {
  std::string name;  // ip:port, as other DataNodes call it.
  net::Address transfer;
  net::Address rpc;
  std::string description;  // As the NameNode encoded it.
  std::uint32_t storage_type = 0;
  std::string storage_id;
};

struct LocatedBlock {
  Block block;
  std::uint64_t offset = 0;  // In its file.
  bool growing = false;      // Then only the DataNodes know its size.
  std::string token;
  std::vector<Replica> replicas;
};

}  // namespace outfall::hdfs
