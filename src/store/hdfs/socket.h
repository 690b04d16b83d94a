#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "outfall/bytes.h"

namespace outfall::hdfs {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
};

// A TCP connection, used by one thread at a time. Every failure is `unavailable` and names the peer.
class Socket {
 public:
  // `role` is what messages call the peer. `timeout` bounds each wait for it to take or give bytes.
  Socket(std::string_view role, const Address& address, std::chrono::milliseconds connect_timeout,
         std::chrono::milliseconds timeout);

  // Sends up to four pieces from where they are.
  void send(std::initializer_list<std::string_view> pieces);
  void receive(char* into, std::size_t size);
  [[nodiscard]] std::string receive(std::size_t size);
  // A big-endian number of that many bytes.
  [[nodiscard]] std::uint32_t receive_number(std::size_t size);
  // A short message that follows its length as a varint.
  [[nodiscard]] std::string receive_delimited();

  // Neither waits. A connection that has been closed counts as readable.
  [[nodiscard]] bool readable() const;
  [[nodiscard]] bool writable() const;

  // "the NameNode at host:8020".
  [[nodiscard]] const std::string& peer() const { return peer_; }
  // Throws "PEER PROBLEM".
  [[noreturn]] void give_up(std::string_view problem) const;

 private:
  std::size_t receive_some(char* into, std::size_t size);
  [[noreturn]] void give_up_on_errno() const;

  std::string peer_;
  std::chrono::milliseconds timeout_;
  Descriptor socket_;
  Buffer ahead_;  // Received but not yet asked for, from `taken_` on.
  std::size_t taken_ = 0;
};

}  // namespace outfall::hdfs
