#pragma once

#include <string>
#include <string_view>

namespace outfall {

// SCHEME://[USER[:PASSWORD]@]HOST[:PORT][/...]
struct ServerUrl {
  std::string scheme;  // In lower case.
  std::string user;    // This and the password are percent-decoded.
  std::string password;
  std::string host;  // An IPv6 address has no brackets. May be empty.
  int port = 0;      // Zero if none is given.
  std::string rest;  // From the slash after the host on, as written.

  // HOST or HOST:PORT, as in a URL.
  [[nodiscard]] std::string host_and_port() const;
};

// Passes the password to log::hide. A bad URL is a usage Error that does not repeat it.
[[nodiscard]] ServerUrl parse_server_url(std::string_view url);

// The password, as written, in what follows a URL's "://".
[[nodiscard]] std::string_view password_in(std::string_view after_scheme);
// A % that starts no escape stays.
[[nodiscard]] std::string percent_decoded(std::string_view text);
// Escapes all but letters, digits, -._~ and the characters in `kept`.
[[nodiscard]] std::string percent_encoded(std::string_view text, std::string_view kept = "");

}  // namespace outfall
