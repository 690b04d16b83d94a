#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "outfall/topology.h"

struct MHD_Daemon;

namespace outfall::monitor {

struct Reply {
  unsigned status = 200;
  const char* type = "text/plain; charset=utf-8";
  std::string body;
};

// Answers GET and HEAD on one thread of its own, with bounded connections, memory and waits.
class HttpServer {
 public:
  using Handler = std::function<Reply(std::string_view path)>;

  // An address that cannot be had is an Error.
  HttpServer(const HttpAddress& address, Handler handler);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  [[nodiscard]] Reply answer(std::string_view method, const char* host, std::string_view path) const;

  const std::string host_;
  const Handler handler_;
  bool on_loopback_ = false;
  std::string url_;
  MHD_Daemon* daemon_ = nullptr;
};

// Whether a Host header is localhost, a loopback address or `own_name`, with any port.
[[nodiscard]] bool names_this_host(std::string_view header, std::string_view own_name);

}  // namespace outfall::monitor
