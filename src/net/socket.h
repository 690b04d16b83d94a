#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "outfall/bytes.h"

namespace outfall::net {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
};

// The name that the resolver has for a host, or the host as given.
[[nodiscard]] std::string canonical_host_name(const std::string& host);

// Signs or encrypts all that follows a connection's authentication.
class Protection {
 public:
  virtual ~Protection() = default;
  // Each appends to `out`. `unseal` takes bytes as they come, and keeps what is not yet a whole message.
  virtual void seal(std::string_view plain, Buffer& out) = 0;
  virtual void unseal(std::string_view sealed, Buffer& out) = 0;
};

// A TCP connection, used by one thread at a time. Every failure is `unavailable` and names the peer.
class Socket {
 public:
  // `role` is what messages call the peer. `timeout` bounds each wait for it to take or give bytes.
  Socket(std::string_view role, const Address& address, std::chrono::milliseconds connect_timeout,
         std::chrono::milliseconds timeout);

  // The peer must have sent nothing that is still unread. Null leaves the connection plain.
  void protect(std::unique_ptr<Protection> protection) { protection_ = std::move(protection); }

  // Sends up to four pieces from where they are.
  void send(std::initializer_list<std::string_view> pieces);
  void receive(char* into, std::size_t size);
  [[nodiscard]] std::string receive(std::size_t size);
  // A big-endian number of that many bytes.
  [[nodiscard]] std::uint32_t receive_number(std::size_t size);
  // A short message that follows its length as a varint.
  [[nodiscard]] std::string receive_delimited();

  // A connection that has been closed counts as readable.
  [[nodiscard]] bool readable(std::chrono::milliseconds within = {}) const;
  [[nodiscard]] bool writable() const;

  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }
  [[noreturn]] void time_out() const;
  // "the NameNode at host:8020".
  [[nodiscard]] const std::string& peer() const { return peer_; }
  // Throws "PEER PROBLEM".
  [[noreturn]] void give_up(std::string_view problem) const;

 private:
  void send_as_is(std::initializer_list<std::string_view> pieces);
  void read_ahead();
  std::size_t receive_some(char* into, std::size_t size);
  [[noreturn]] void give_up_on_errno() const;

  std::string peer_;
  std::chrono::milliseconds timeout_;
  Descriptor socket_;
  Buffer ahead_;  // Received but not yet asked for, from `taken_` on.
  std::size_t taken_ = 0;
  std::unique_ptr<Protection> protection_;
};

}  // namespace outfall::net
