#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/server_url.h"
#include "net/socket.h"

namespace outfall::storm {

struct KerberosOptions {
  std::string service;    // The first part of Nimbus's principal.
  std::string principal;  // With both of these empty, the ticket cache's.
  std::string keytab;
};

// Carries Thrift messages to one Nimbus. Logs in by Kerberos if that is given, and else by DIGEST-MD5 if the
// address has a user.
class Connection {
 public:
  Connection(const ServerUrl& address, const std::optional<KerberosOptions>& kerberos);

  // Returns the reply.
  [[nodiscard]] std::string exchange(std::string_view request);
  // "the Nimbus at host:6627".
  [[nodiscard]] const std::string& peer() const { return socket_.peer(); }

 private:
  net::Socket socket_;
  bool welcome_;  // It has logged in, or has been answered without.
};

}  // namespace outfall::storm
