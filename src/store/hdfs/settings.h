#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/hdfs/configuration.h"
#include "store/hdfs/socket.h"

namespace outfall::hdfs {

// How to reach and use one cluster.
struct Settings {
  std::string authority;  // A name service, or host:port.
  std::vector<Address> namenodes;
  std::string user;
  // The NameNode chooses those that are empty.
  std::optional<std::uint32_t> replication;
  std::optional<std::uint64_t> block_size;
  std::optional<std::uint32_t> chunk_size;  // The bytes that one checksum covers.
  std::uint32_t umask = 022;
  bool use_datanode_hostname = false;
  std::chrono::milliseconds connect_timeout{10'000};
  std::chrono::milliseconds rpc_timeout{60'000};
  std::chrono::milliseconds datanode_timeout{60'000};
};

// An empty `authority` or `user` stands for the default one.
[[nodiscard]] Settings make_settings(const Configuration& configuration, std::string_view authority,
                                     const std::string& user);

}  // namespace outfall::hdfs
