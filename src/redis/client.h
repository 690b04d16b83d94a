#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/options.h"

struct redisContext;

namespace outfall::redis {

// redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE].
struct Server {
  std::string url;  // With no password, for messages.
  std::string host;
  int port = 0;
  std::string socket;
  std::string user;
  std::string password;
  std::int64_t database = 0;

  // Touches no server. A bad URL is refused with the option's place.
  [[nodiscard]] static Server of(const Setting& option);
};

struct Reply {
  enum class Kind { nil, integer, text, list };

  Kind kind = Kind::nil;
  std::int64_t integer = 0;
  std::string text;  // Also of a status, such as "OK".
  std::vector<Reply> items;
};

// A command's name and arguments, which may be any bytes.
using Command = std::vector<std::string>;

// One connection, used by one thread at a time. It connects when it is first needed, and again after a fault.
//
// An Error is `unavailable` if the server cannot be reached, is silent for `timeout` or is not ready, and
// `failed` if it refuses. Commands that meet a connection that has been closed are sent once more on a new
// one, so they must be safe to repeat.
class Client {
 public:
  explicit Client(Server server, Duration timeout = std::chrono::seconds(5));

  [[nodiscard]] const Server& server() const { return server_; }
  Reply call(const Command& command);
  // In one round trip.
  std::vector<Reply> call_all(const std::vector<Command>& commands);

 private:
  void connect();
  std::vector<Reply> exchange(const std::vector<Command>& commands);
  [[noreturn]] void lose(std::string_view cause);

  Server server_;
  Duration timeout_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> connection_;
  bool timed_out_ = false;
};

}  // namespace outfall::redis
