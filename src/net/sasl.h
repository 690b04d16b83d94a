#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/socket.h"

struct sasl_conn;

namespace outfall::net {

// The strengths that are acceptable: 0 only authenticates, 1 also signs, and more also encrypts.
struct Strength {
  unsigned least = 0;
  unsigned most = 1024;
};

inline constexpr Strength privacy{.least = 2};

// For DIGEST-MD5.
struct Secret {
  std::string name;
  std::string password;
};

// The client's side of one SASL exchange, through Cyrus SASL, and then the protection that it agreed on: each
// sealed message follows its length in four bytes. Failures are `unavailable`.
class Sasl final : public Protection {
 public:
  struct Peer {
    std::string service;
    std::string host;
    Strength strength;
  };

  // GSSAPI.
  Sasl(const Peer& peer, std::shared_ptr<void> credentials);
  // DIGEST-MD5.
  Sasl(const Peer& peer, Secret secret);

  // The answer to the server's challenge. GSSAPI speaks first, so its first challenge is empty.
  [[nodiscard]] std::string respond(std::string_view challenge);
  // Takes the server's last word, if it has one, and throws unless the server has proved who it is.
  void finish(std::string_view outcome);
  [[nodiscard]] unsigned strength() const { return property(Property::strength); }

  void seal(std::string_view plain, Buffer& out) override;
  void unseal(std::string_view sealed, Buffer& out) override;
  // For a message that came without its length.
  void unseal_whole(std::string_view message, Buffer& out);

 private:
  enum class Property { strength, longest_message };

  Sasl(const Peer& peer, const char* mechanism);
  [[nodiscard]] unsigned property(Property which) const;
  int check(int result) const;

  const char* const mechanism_;
  std::shared_ptr<void> credentials_;
  Secret secret_;
  std::shared_ptr<sasl_conn> connection_;
  bool started_ = false;
  bool complete_ = false;
};

}  // namespace outfall::net
