#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/kerberos.h"
#include "net/sasl.h"
#include "net/socket.h"
#include "store/hdfs/configuration.h"
#include "store/store.h"

namespace outfall::hdfs {

struct Kerberos {
  net::KerberosUser user;
  // What a NameNode's principal must be: a name in which _HOST is its host, or a pattern.
  std::string namenode_principal;
  std::string namenode_pattern;
  net::Strength rpc;
  std::optional<net::Strength> transfer;  // Empty where the cluster trusts DataNodes with no SASL.
};

// How to reach and use one cluster.
struct Settings {
  std::string authority;  // A name service, or host:port.
  std::vector<net::Address> namenodes;
  std::string user;  // Under Kerberos, whom to impersonate, if anyone.
  std::optional<Kerberos> kerberos;
  // The NameNode chooses those that are empty.
  std::optional<std::uint32_t> replication;
  std::optional<std::uint64_t> block_size;
  std::optional<std::uint32_t> chunk_size;  // The bytes that one checksum covers.
  std::uint32_t umask = 022;
  bool use_datanode_hostname = false;
  bool replace_datanodes = true;
  std::chrono::milliseconds connect_timeout{10'000};
  std::chrono::milliseconds rpc_timeout{60'000};
  std::chrono::milliseconds datanode_timeout{60'000};
};

// Puts the host in place of a principal's _HOST.
[[nodiscard]] std::string with_host(std::string principal, const std::string& host);

// An empty `authority` stands for the default one.
[[nodiscard]] Settings make_settings(const Configuration& configuration, std::string_view authority,
                                     const StoreOptions& options);

}  // namespace outfall::hdfs
