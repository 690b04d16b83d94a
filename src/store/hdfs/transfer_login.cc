#include "store/hdfs/transfer_login.h"

#include <openssl/evp.h>

#include "base/base64.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

constexpr std::string_view sasl_magic = "\xde\xad\xbe\xef";
constexpr std::uint32_t aes_ctr_suite = 2;

// One direction of a connection.
class AesStream {
 public:
  AesStream(std::string_view key, std::string_view iv) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    const EVP_CIPHER* cipher = EVP_get_cipherbyname(fmt::format("AES-{}-CTR", 8 * key.size()).c_str());
    if (cipher == nullptr || std::ssize(iv) != EVP_CIPHER_iv_length(cipher) ||
        EVP_EncryptInit_ex(context_.get(), cipher, nullptr, bytes_of(key), bytes_of(iv)) != 1) {
      fail(Error::Kind::unavailable, "the DataNode sent an unusable AES key");
    }
  }

  // In counter mode, decrypting is the same as encrypting.
  void pass(std::string_view in, Buffer& out) {
    int size = 0;
    EVP_EncryptUpdate(context_.get(), reinterpret_cast<unsigned char*>(out.room(in.size())), &size,
                      bytes_of(in), static_cast<int>(in.size()));
    out.resize(out.size() + size);
  }

 private:
  static const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  }

  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context_;
};

class Aes final : public net::Protection {
 public:
  Aes(const wire::TransferSaslStep::Cipher& cipher, net::Sasl& sasl)
      : sending_(key_of(cipher.in_key(), sasl).view(), cipher.in_iv()),
        receiving_(key_of(cipher.out_key(), sasl).view(), cipher.out_iv()) {}

  void seal(std::string_view plain, Buffer& out) override { sending_.pass(plain, out); }
  void unseal(std::string_view sealed, Buffer& out) override { receiving_.pass(sealed, out); }

 private:
  static Buffer key_of(std::string_view sealed, net::Sasl& sasl) {
    Buffer key;
    sasl.unseal_whole(sealed, key);
    return key;
  }

  // In the order in which their keys were sealed.
  AesStream sending_;
  AesStream receiving_;
};

wire::TransferSaslStep ask(net::Socket& socket, std::string_view before, const std::string& token) {
  wire::TransferSaslStep step;
  step.set_status(wire::success);
  step.set_token(token);
  // SASL's own ciphers are slow. The DataNode takes this up only if it encrypts, and is set up for it.
  if (!token.empty()) step.add_ciphers()->set_suite(aes_ctr_suite);
  socket.send({before, wire::delimited(step.SerializeAsString())});
  step = wire::parse<wire::TransferSaslStep>(socket.receive_delimited());
  if (step.status() != wire::success) socket.give_up("refused the login: " + step.message());
  return step;
}

}  // namespace

net::Secret secret_of_token(std::string_view token) {
  const auto parts = wire::parse<wire::Token>(token);
  return {base64(parts.identifier()), base64(parts.password())};
}

void log_in_to_transfer(net::Socket& socket, net::Secret secret, net::Strength strength) {
  auto sasl = std::make_unique<net::Sasl>(net::Sasl::Peer{"hdfs", "0", strength}, std::move(secret));
  const wire::TransferSaslStep outcome = ask(socket, "", sasl->respond(ask(socket, sasl_magic, "").token()));
  sasl->finish(outcome.token());
  if (!outcome.ciphers().empty()) {
    socket.protect(std::make_unique<Aes>(outcome.ciphers(0), *sasl));
  } else if (sasl->strength() > 0) {
    socket.protect(std::move(sasl));
  }
}

}  // namespace outfall::hdfs
