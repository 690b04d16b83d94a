#include "monitor/http_server.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>
#include <cerrno>
#include <memory>

#include "base/descriptor.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/server_url.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall::monitor {
namespace {

constexpr unsigned most_connections = 256;
constexpr std::size_t largest_request = 32 << 10;
constexpr unsigned silent_seconds = 10;

bool is_loopback(const std::string& address) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, address.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, address.c_str(), &v6) != 1) return false;
  return IN6_IS_ADDR_LOOPBACK(&v6) || (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET);
}

// Empty if the port is taken.
Descriptor try_listen(const std::string& host, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0)
    fail(Error::Kind::failed, "http: cannot listen on {}: {}", host, gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  // `localhost` has both kinds, and machines often lack IPv6.
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) chosen = chosen->ai_next;

  Descriptor listener(socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;  // So that a restart need not wait for the old connections to time out.
  if (listener && setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
      bind(listener.get(), chosen->ai_addr, chosen->ai_addrlen) == 0 &&
      listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  const int error = errno;
  if (error == EADDRINUSE) return Descriptor();
  fail(Error::Kind::failed, "http: cannot listen on port {} of {}: {}", port, host, system_message(error));
}

Descriptor listen_on(const HttpAddress& address) {
  for (int port = address.first_port; port <= address.last_port; ++port) {
    if (Descriptor listener = try_listen(address.host, port)) return listener;
  }
  if (address.first_port != address.last_port) {
    fail(Error::Kind::failed, "http: ports {} to {} of {} are all in use; widen the range",
         address.first_port, address.last_port, address.host);
  }
  fail(
      Error::Kind::failed,
      "http: port {} of {} is in use; choose another, or for several copies on one host give a range such as "
      "9400-9409",
      address.first_port, address.host);
}

ServerUrl address_of(const Descriptor& listener) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  getsockname(listener.get(), address, &size);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {.host = host.data(), .port = std::stoi(port.data())};
}

MHD_Result send_reply(MHD_Connection* connection, Reply reply) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!response) return MHD_NO;
  const auto add = [&](const char* name, const char* value) {
    MHD_add_response_header(response.get(), name, value);
  };
  add("Content-Type", reply.type);
  add("Allow", "GET, HEAD");
  add("Cache-Control", "no-store");
  add("X-Content-Type-Options", "nosniff");
  add("Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
      "frame-ancestors 'none'");
  return MHD_queue_response(connection, reply.status, response.get());
}

}  // namespace

bool names_this_host(std::string_view header, std::string_view own_name) {
  const std::string host = lower_case(header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                                              : header.substr(0, header.find(':')));
  return host == "localhost" || host == lower_case(own_name) || is_loopback(host);
}

HttpServer::HttpServer(const HttpAddress& address, Handler handler)
    : host_(address.host), handler_(std::move(handler)) {
  Descriptor listener = listen_on(address);
  const ServerUrl bound = address_of(listener);
  on_loopback_ = is_loopback(bound.host);
  url_ = "http://" + bound.host_and_port();

  // It answers as soon as the headers are in, so a body is never read.
  const MHD_AccessHandlerCallback on_request = [](void* self, MHD_Connection* connection, const char* path,
                                                  const char* method, const char*, const char*, std::size_t*,
                                                  void**) {
    try {
      const char* host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
      return send_reply(connection, static_cast<const HttpServer*>(self)->answer(method, host, path));
    } catch (const std::exception& error) {
      log::warn_once(fmt::format("http: cannot answer: {}", error.what()));
      return MHD_NO;
    }
  };
  daemon_ = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, on_request,
                             this, MHD_OPTION_LISTEN_SOCKET, listener.release(), MHD_OPTION_CONNECTION_LIMIT,
                             most_connections, MHD_OPTION_CONNECTION_MEMORY_LIMIT, largest_request,
                             MHD_OPTION_CONNECTION_TIMEOUT, silent_seconds, MHD_OPTION_END);
  if (daemon_ == nullptr) fail(Error::Kind::failed, "http: cannot serve {}: {}", url_, system_message(errno));
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

Reply HttpServer::answer(std::string_view method, const char* host, std::string_view path) const {
  // Or a web site could have its name resolve to loopback, and read the page through a visitor's browser.
  if (on_loopback_ && host != nullptr && !names_this_host(host, host_))
    return {.status = 403,
            .body = "This server is on loopback, and answers only to localhost and its address.\n"};
  if (method != "GET" && method != "HEAD") return {.status = 405, .body = "This server is read-only.\n"};
  return handler_(path);
}

}  // namespace outfall::monitor
