#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/socket.h"
#include "store/hdfs/settings.h"

namespace outfall::hdfs {

struct Protocol {
  std::string_view role;  // What messages call its server.
  std::string_view name;
};

// Hadoop RPC to whichever of some servers is active. Safe on any number of threads: each call in flight
// has a connection of its own, from a pool.
class RpcClient {
 public:
  // Whether running a call twice does the same as running it once.
  enum class Effect { idempotent, once };

  // `settings` must outlive it. A DataNode under Kerberos wants an encoded block token.
  RpcClient(Protocol protocol, std::vector<net::Address> servers, const Settings& settings,
            std::string token = {});

  // Takes and returns encoded messages. What the server throws becomes a Refusal. A fail-over or safe mode is
  // waited for a while, and is then NotReady.
  std::string call(std::string_view method, std::string_view request, Effect effect);

 private:
  struct Idle {
    net::Socket socket;
    std::size_t server;
    std::chrono::steady_clock::time_point since;
  };

  struct Call;

  // Tries each server. Empty if none served the call.
  std::optional<std::string> try_servers(Call& call);
  net::Socket take_connection(std::size_t server);
  net::Socket connect(std::size_t server);
  void put_back(net::Socket socket, std::size_t server);

  const Protocol protocol_;
  const std::vector<net::Address> servers_;
  const Settings& settings_;
  const std::string token_;
  const std::string client_id_;
  std::atomic<std::uint32_t> calls_ = 0;
  std::atomic<std::size_t> active_ = 0;
  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace outfall::hdfs
