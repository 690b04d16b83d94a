#include "net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/endian.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/times.h"

namespace outfall::net {
namespace {

constexpr std::size_t read_ahead_size = 2048;
constexpr std::size_t sealed_piece_size = 64 << 10;
constexpr std::size_t max_delimited = 1 << 20;

void set_timeout(const Descriptor& socket, int option, std::chrono::milliseconds timeout) {
  const timeval value{.tv_sec = timeout.count() / 1000, .tv_usec = timeout.count() % 1000 * 1000};
  setsockopt(socket.get(), SOL_SOCKET, option, &value, sizeof value);
}

bool is_ready(const Descriptor& socket, short event, std::chrono::milliseconds within = {}) {
  pollfd request{.fd = socket.get(), .events = event};
  return poll(&request, 1, static_cast<int>(within.count())) > 0;
}

Descriptor connect_to(const std::string& peer, const Address& address, std::chrono::milliseconds timeout) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    fail(Error::Kind::unavailable, "{} cannot be reached: {}", peer, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* candidate = found; candidate != nullptr; candidate = candidate->ai_next) {
    Descriptor socket(::socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (socket) {
      set_timeout(socket, SO_SNDTIMEO, timeout);
      if (TEMP_FAILURE_RETRY(connect(socket.get(), candidate->ai_addr, candidate->ai_addrlen)) == 0) {
        return socket;
      }
    }
    error = errno == EINPROGRESS || errno == EALREADY ? ETIMEDOUT : errno;
  }
  fail(Error::Kind::unavailable, "{} cannot be reached: {}", peer, system_message(error));
}

}  // namespace

std::string canonical_host_name(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return host;
  std::array<char, NI_MAXHOST> name{};
  const int code = getnameinfo(found->ai_addr, found->ai_addrlen, name.data(), name.size(), nullptr, 0, 0);
  freeaddrinfo(found);
  return code == 0 ? name.data() : host;
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Socket::Socket(std::string_view role, const Address& address, std::chrono::milliseconds connect_timeout,
               std::chrono::milliseconds timeout)
    : peer_(fmt::format("the {} at {}", role, address.text())),
      timeout_(timeout),
      socket_(connect_to(peer_, address, connect_timeout)) {
  set_timeout(socket_, SO_SNDTIMEO, timeout);
  set_timeout(socket_, SO_RCVTIMEO, timeout);
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ahead_.reserve(read_ahead_size);
}

void Socket::send(std::initializer_list<std::string_view> pieces) {
  if (!protection_) return send_as_is(pieces);
  Buffer sealed;
  for (const std::string_view piece : pieces) protection_->seal(piece, sealed);
  send_as_is({sealed.view()});
}

void Socket::send_as_is(std::initializer_list<std::string_view> pieces) {
  std::array<iovec, 4> vectors{};
  msghdr message{.msg_iov = vectors.data()};
  for (const std::string_view piece : pieces) {
    if (!piece.empty()) vectors.at(message.msg_iovlen++) = {const_cast<char*>(piece.data()), piece.size()};
  }
  while (message.msg_iovlen > 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &message, MSG_NOSIGNAL));
    if (count < 0) give_up_on_errno();
    for (auto sent = static_cast<std::size_t>(count); sent > 0;) {
      iovec& first = *message.msg_iov;
      const std::size_t part = std::min(sent, first.iov_len);
      first = {static_cast<char*>(first.iov_base) + part, first.iov_len - part};
      sent -= part;
      if (first.iov_len > 0) continue;
      ++message.msg_iov;
      --message.msg_iovlen;
    }
  }
}

void Socket::receive(char* into, std::size_t size) {
  while (size > 0) {
    std::size_t count = std::min(size, ahead_.size() - taken_);
    if (count > 0) {
      std::copy_n(ahead_.data() + taken_, count, into);
      taken_ += count;
    } else if (size >= read_ahead_size && !protection_) {
      count = receive_some(into, size);
    } else {
      read_ahead();
    }
    into += count;
    size -= count;
  }
}

void Socket::read_ahead() {
  ahead_.resize(0);
  taken_ = 0;
  if (!protection_) return ahead_.resize(receive_some(ahead_.data(), read_ahead_size));
  Buffer sealed;
  sealed.resize(receive_some(sealed.room(sealed_piece_size), sealed_piece_size));
  protection_->unseal(sealed.view(), ahead_);
}

std::string Socket::receive(std::size_t size) {
  std::string bytes(size, '\0');
  receive(bytes.data(), size);
  return bytes;
}

std::uint32_t Socket::receive_number(std::size_t size) { return big_endian(receive(size)); }

std::string Socket::receive_delimited() {
  std::size_t size = 0;
  for (int shift = 0; std::size_t{1} << shift < max_delimited; shift += 7) {
    const std::uint32_t byte = receive_number(1);
    size |= (byte & 0x7f) << shift;
    if (byte < 0x80) return receive(size);
  }
  give_up("sent a reply that is too long");
}

bool Socket::readable(std::chrono::milliseconds within) const {
  return taken_ < ahead_.size() || is_ready(socket_, POLLIN, within);
}

bool Socket::writable() const { return is_ready(socket_, POLLOUT); }

void Socket::give_up(std::string_view problem) const {
  fail(Error::Kind::unavailable, "{} {}", peer_, problem);
}

std::size_t Socket::receive_some(char* into, std::size_t size) {
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_.get(), into, size, 0));
  if (count < 0) give_up_on_errno();
  if (count == 0) give_up("closed the connection");
  return count;
}

void Socket::time_out() const { give_up(fmt::format("did not answer within {}", show_duration(timeout_))); }

void Socket::give_up_on_errno() const {
  if (errno == EAGAIN) time_out();
  give_up(fmt::format("was cut off: {}", system_message(errno)));
}

}  // namespace outfall::net
