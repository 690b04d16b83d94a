#include "storm/connection.h"

#include <endian.h>

#include "base/fail.h"
#include "base/text.h"
#include "net/kerberos.h"
#include "net/sasl.h"

namespace outfall::storm {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t longest_reply = 32 << 20;
// Nimbus holds back its answer to a submission for up to a minute, while it copies the code to its stand-bys.
constexpr auto reply_time = 90s;

// Each message of a login starts with one of these, or is a refusal. See Thrift's thrift-sasl-spec.txt.
enum LoginStep : char { login_start = 1, login_more = 2, login_complete = 5 };

void send_frame(net::Socket& socket, std::string_view lead, std::string_view bytes) {
  const std::uint32_t size = htobe32(bytes.size());
  socket.send({lead, {reinterpret_cast<const char*>(&size), sizeof size}, bytes});
}

std::string receive_frame(net::Socket& socket) {
  const std::uint32_t size = socket.receive_number(4);
  if (size > longest_reply) socket.give_up("does not speak Storm's protocol; name its nimbus.thrift.port");
  return socket.receive(size);
}

void negotiate(net::Socket& socket, net::Sasl& sasl, std::string_view mechanism, const std::string& who) try {
  constexpr int most_rounds = 8;
  send_frame(socket, std::string(1, login_start), mechanism);
  std::string challenge;
  for (int round = 0; round < most_rounds; ++round) {
    send_frame(socket, std::string(1, login_more), sasl.respond(challenge));
    const std::uint32_t step = socket.receive_number(1);
    challenge = receive_frame(socket);
    if (step == login_complete) return sasl.finish(challenge);
    if (step != login_more) break;
  }
  fail(Error::Kind::failed, "{} refused the login of {}: {}", socket.peer(), who, challenge);
} catch (const Error& error) {
  if (error.kind() != Error::Kind::unavailable) throw;
  fail(Error::Kind::unavailable, "the login of {} failed: {}; check that Nimbus takes {} logins", who,
       error.what(), mechanism);
}

}  // namespace

Connection::Connection(const ServerUrl& address, const std::optional<KerberosOptions>& kerberos)
    : socket_("Nimbus", {address.host, static_cast<std::uint16_t>(address.port)}, 10s, reply_time),
      welcome_(kerberos || !address.user.empty()) {
  if (kerberos) {
    const auto login = net::log_in({.principal = kerberos->principal, .keytab = kerberos->keytab});
    net::Sasl sasl({kerberos->service, lower_case(address.host)}, login.credentials);
    negotiate(socket_, sasl, "GSSAPI", login.principal);
  } else if (!address.user.empty()) {
    // Nimbus goes by these names, wherever it runs.
    net::Sasl sasl({"storm_thrift_server", "localhost"}, net::Secret{address.user, address.password});
    negotiate(socket_, sasl, "DIGEST-MD5", address.user);
  }
}

std::string Connection::exchange(std::string_view request) try {
  send_frame(socket_, {}, request);
  std::string reply = receive_frame(socket_);
  welcome_ = true;
  return reply;
} catch (const Error& error) {
  if (welcome_) throw;
  // A secured Nimbus hangs up without a word.
  fail(error.kind(),
       "{}; if it asks for a login, give --storm USER@HOST:PORT and STORM_PASSWORD, or --kerberos",
       error.what());
}

}  // namespace outfall::storm
