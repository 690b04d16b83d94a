#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/hdfs/settings.h"
#include "store/hdfs/socket.h"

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

  // `settings` must outlive it.
  RpcClient(Protocol protocol, std::vector<Address> servers, const Settings& settings);

  // Takes and returns encoded messages. What the server throws becomes a Refusal.
  std::string call(std::string_view method, std::string_view request, Effect effect);

 private:
  struct Idle {
    Socket socket;
    std::size_t server;
    std::chrono::steady_clock::time_point since;
  };

  Socket take_connection(std::size_t server);
  Socket connect(std::size_t server);
  void put_back(Socket socket, std::size_t server);
  [[nodiscard]] std::string call_header(std::int32_t call_id, int retry_count) const;

  const Protocol protocol_;
  const std::vector<Address> servers_;
  const Settings& settings_;
  const std::string client_id_;
  std::atomic<std::uint32_t> calls_ = 0;
  std::atomic<std::size_t> active_ = 0;
  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace outfall::hdfs
