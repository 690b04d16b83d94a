#pragma once

#include <string>
#include <string_view>

#include "outfall/options.h"

namespace outfall::mysql {

// mysql://USER:PASSWORD@HOST:PORT/DATABASE?socket=&ssl-mode=&ssl-ca=&ssl-cert=&ssl-key=, or mariadb://.
struct Url {
  // As MySQL's own `ssl-mode`.
  enum class Tls { disabled, preferred, required, verify_ca, verify_identity };

  std::string user;
  std::string password;
  std::string host;
  unsigned port = 3306;
  std::string socket;  // If not empty, it stands in for the host and the port.
  std::string database;
  Tls tls = Tls::preferred;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  [[nodiscard]] static bool has_scheme(std::string_view text);
  // Refuses a wrong one without showing it, and hides the password from the log.
  [[nodiscard]] static Url parse(const Setting& option);

  // With no password and no parameters.
  [[nodiscard]] std::string shown() const;
};

}  // namespace outfall::mysql
