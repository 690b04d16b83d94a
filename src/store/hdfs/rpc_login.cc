#include "store/hdfs/rpc_login.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/endian.h"
#include "net/kerberos.h"
#include "net/sasl.h"
#include "store/hdfs/refusal.h"
#include "store/hdfs/rpc_frames.h"
#include "store/hdfs/transfer_login.h"

namespace outfall::hdfs {
namespace {

using namespace std::literals;
using Offer = wire::SaslStep::Offer;

// Version 9, the default service class, and whether SASL follows.
constexpr std::string_view plain_preamble = "hrpc\x09\0\0"sv;
constexpr std::string_view sasl_preamble = "hrpc\x09\0\xdf"sv;
constexpr std::int32_t sasl_call_id = -33;

enum State : std::uint32_t {
  success = 0,
  negotiate = 1,
  initiate = 2,
  challenge = 3,
  response = 4,
  wrap = 5
};

std::string encode_step(State state, std::string_view token, const Offer* chosen = nullptr) {
  wire::SaslStep step;
  step.set_state(state);
  if (state != negotiate) step.set_token(std::string(token));
  if (chosen != nullptr) (*step.add_offers() = *chosen).clear_challenge();
  return encode_call(sasl_call_id, "", -1, {step.SerializeAsString()});
}

// A refusal may pass, as when a NameNode takes two logins in one moment for a replay.
wire::SaslStep step_in(const Reply& reply) {
  if (reply.header.status() == succeeded) return wire::parse<wire::SaslStep>(reply.body);
  fail(Error::Kind::unavailable, "the login was refused: {}",
       translate_exception(reply.header.exception(), reply.header.message()).what());
}

// Sealed messages travel as the tokens of SASL calls and replies.
class WrappedCalls final : public net::Protection {
 public:
  explicit WrappedCalls(std::unique_ptr<net::Sasl> sasl) : sasl_(std::move(sasl)) {}

  void seal(std::string_view plain, Buffer& out) override {
    Buffer sealed;
    sasl_->seal(plain, sealed);
    for (ByteCursor rest(sealed.view()); !rest.empty();)
      out.append(encode_step(wrap, rest.bytes(big_endian(rest.bytes(4)))));
  }

  void unseal(std::string_view sealed, Buffer& out) override {
    for (received_ += sealed; received_.size() >= 4;) {
      const std::size_t size = big_endian({received_.data(), 4});
      if (received_.size() < 4 + size) return;
      sasl_->unseal_whole(
          step_in(decode_reply(std::string_view(received_).substr(4, size), sasl_call_id)).token(), out);
      received_.erase(0, 4 + size);
    }
  }

 private:
  std::unique_ptr<net::Sasl> sasl_;
  std::string received_;
};

// Else anyone with a principal of their own could stand in for the NameNode. The realm is the KDC's to check.
void refuse_stranger(const Offer& offer, const net::Address& server, const Kerberos& kerberos) {
  const std::string claimed = offer.service() + '/' + offer.host();
  const std::string& pattern = kerberos.namenode_pattern;
  const std::string expected = !pattern.empty()                      ? pattern
                               : kerberos.namenode_principal.empty() ? "*/_HOST"
                                                                     : kerberos.namenode_principal;
  const auto fits = [&](const std::string& host) {
    const std::string name = with_host(expected.substr(0, expected.find('@')), host);
    return fnmatch(name.c_str(), claimed.c_str(), 0) == 0;
  };
  if (fits(server.host) || fits(net::canonical_host_name(server.host))) return;
  fail(Error::Kind::failed,
       "the NameNode at {} calls itself {}, where {} is expected; see dfs.namenode.kerberos.principal",
       server.text(), claimed, with_host(expected, server.host));
}

}  // namespace

std::string log_in_to_rpc(net::Socket& socket, const net::Address& server, const Settings& settings,
                          std::string_view token) {
  if (!settings.kerberos) {
    socket.send({plain_preamble});
    return settings.user;
  }
  const auto ask = [&](const std::string& call) {
    socket.send({call});
    return step_in(receive_reply(socket, sasl_call_id));
  };
  const wire::SaslStep offers = ask(std::string(sasl_preamble) + encode_step(negotiate, ""));
  const auto offer = std::ranges::find(offers.offers(), token.empty() ? "KERBEROS" : "TOKEN", &Offer::method);
  if (offer == offers.offers().end()) {
    fail(Error::Kind::failed,
         "{} does not take Kerberos, and Outfall never falls back to simple authentication", socket.peer());
  }

  const net::Sasl::Peer peer{offer->service(), offer->host(), settings.kerberos->rpc};
  std::unique_ptr<net::Sasl> sasl;
  std::string user;
  if (token.empty()) {
    refuse_stranger(*offer, server, *settings.kerberos);
    const net::KerberosLogin login = net::log_in(settings.kerberos->user);
    sasl = std::make_unique<net::Sasl>(peer, login.credentials);
    // To be oneself takes no right to impersonate.
    if (settings.user != login.principal.substr(0, login.principal.find_first_of("/@"))) user = settings.user;
  } else {
    sasl = std::make_unique<net::Sasl>(peer, secret_of_token(token));
  }

  wire::SaslStep step = ask(encode_step(initiate, sasl->respond(offer->challenge()), &*offer));
  while (step.state() == challenge) step = ask(encode_step(response, sasl->respond(step.token())));
  sasl->finish(step.token());
  if (sasl->strength() > 0) socket.protect(std::make_unique<WrappedCalls>(std::move(sasl)));
  return user;
}

}  // namespace outfall::hdfs
