#include "net/sasl.h"

#include <sasl/sasl.h>

#include <array>

#include "base/endian.h"
#include "base/fail.h"

namespace outfall::net {
namespace {

// The most that SASL can agree on. Hadoop seals a reply whole, however long it is.
constexpr unsigned longest_received = 0xFFFFFF;

int drop_log_line(void* /*context*/, int /*level*/, const char* /*line*/) { return SASL_OK; }

// Those with no function are asked for as prompts.
const std::array<sasl_callback_t, 6> callbacks{{
    {SASL_CB_LOG, reinterpret_cast<int (*)()>(reinterpret_cast<void*>(drop_log_line))},
    {SASL_CB_USER},
    {SASL_CB_AUTHNAME},
    {SASL_CB_PASS},
    {SASL_CB_GETREALM},
    {SASL_CB_LIST_END},
}};

void answer(sasl_interact_t* prompt, const Secret& secret) {
  for (; prompt->id != SASL_CB_LIST_END; ++prompt) {
    const char* text = prompt->id == SASL_CB_AUTHNAME ? secret.name.c_str()
                       : prompt->id == SASL_CB_PASS   ? secret.password.c_str()
                                                      : "";
    prompt->result = text;
    prompt->len = std::strlen(text);
  }
}

}  // namespace

Sasl::Sasl(const Peer& peer, const char* mechanism) : mechanism_(mechanism) {
  static const int loaded = sasl_client_init(nullptr);
  check(loaded);
  sasl_conn_t* connection = nullptr;
  check(sasl_client_new(peer.service.c_str(), peer.host.c_str(), nullptr, nullptr, callbacks.data(),
                        SASL_SUCCESS_DATA, &connection));
  connection_.reset(connection, [](sasl_conn_t* done) { sasl_dispose(&done); });
  const sasl_security_properties_t wanted{
      .min_ssf = peer.strength.least, .max_ssf = peer.strength.most, .maxbufsize = longest_received};
  check(sasl_setprop(connection, SASL_SEC_PROPS, &wanted));
}

Sasl::Sasl(const Peer& peer, std::shared_ptr<void> credentials) : Sasl(peer, "GSSAPI") {
  credentials_ = std::move(credentials);
  check(sasl_setprop(connection_.get(), SASL_GSS_CREDS, credentials_.get()));
}

Sasl::Sasl(const Peer& peer, Secret secret) : Sasl(peer, "DIGEST-MD5") { secret_ = std::move(secret); }

int Sasl::check(int result) const {
  if (result >= SASL_OK) return result;
  if (result == SASL_NOMECH) {
    fail(Error::Kind::failed, "Cyrus SASL lacks {}: install libsasl2-modules and libsasl2-modules-gssapi-mit",
         mechanism_);
  }
  if (result == SASL_TOOWEAK) {
    fail(
        Error::Kind::failed,
        "the cluster offers no protection that hadoop.rpc.protection or dfs.data.transfer.protection allows");
  }
  fail(Error::Kind::unavailable, "{} failed: {}", mechanism_,
       connection_ ? sasl_errdetail(connection_.get()) : sasl_errstring(result, nullptr, nullptr));
}

std::string Sasl::respond(std::string_view challenge) {
  const char* response = nullptr;
  unsigned size = 0;
  const auto run = [&](const auto& step) {
    sasl_interact_t* prompts = nullptr;
    int result = SASL_OK;
    while ((result = check(step(&prompts))) == SASL_INTERACT) answer(prompts, secret_);
    complete_ = result == SASL_OK;
  };
  const bool first = !std::exchange(started_, true);
  if (first) {
    run([&](sasl_interact_t** prompts) {
      return sasl_client_start(connection_.get(), mechanism_, prompts, &response, &size, nullptr);
    });
  }
  if (!first || !challenge.empty()) {
    run([&](sasl_interact_t** prompts) {
      return sasl_client_step(connection_.get(), challenge.data(), challenge.size(), prompts, &response,
                              &size);
    });
  }
  return size == 0 ? std::string() : std::string(response, size);
}

void Sasl::finish(std::string_view outcome) {
  if (!outcome.empty()) static_cast<void>(respond(outcome));
  if (!complete_)
    fail(Error::Kind::unavailable, "the server ended {} before it had proved who it is", mechanism_);
}

unsigned Sasl::property(Property which) const {
  const void* value = nullptr;
  check(sasl_getprop(connection_.get(), which == Property::strength ? SASL_SSF : SASL_MAXOUTBUF, &value));
  return *static_cast<const unsigned*>(value);
}

void Sasl::seal(std::string_view plain, Buffer& out) {
  for (const std::size_t longest = property(Property::longest_message); !plain.empty();) {
    const std::string_view piece = plain.substr(0, longest);
    const char* sealed = nullptr;
    unsigned size = 0;
    check(sasl_encode(connection_.get(), piece.data(), piece.size(), &sealed, &size));
    out.append({sealed, size});
    plain.remove_prefix(piece.size());
  }
}

void Sasl::unseal(std::string_view sealed, Buffer& out) {
  const char* plain = nullptr;
  unsigned size = 0;
  check(sasl_decode(connection_.get(), sealed.data(), sealed.size(), &plain, &size));
  out.append({plain, size});
}

void Sasl::unseal_whole(std::string_view message, Buffer& out) {
  std::string sealed(4, '\0');
  store_big_endian(sealed.data(), message.size());
  unseal(sealed += message, out);
}

}  // namespace outfall::net
