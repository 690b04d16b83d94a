#include "config/secrets.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr auto npos = std::string_view::npos;

// By the ending alone: sasl.oauthbearer.token.endpoint.url is no secret.
bool looks_secret(std::string_view name) {
  constexpr std::array endings{
      "password",   "passwd",  "passphrase", "secret", "token",       "key.pem",     "private_key",
      "secret_key", "api_key", "access_key", "_pass",  "credentials", "jaas.config", "oauthbearer.config"};
  const std::string lower = lower_case(name);
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = text[at];
    unsigned char escaped = 0;
    if (byte == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) {
      byte = escaped;
      at += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

// `rest` is what follows "://". People leave a password's @ and / unescaped, so it ends at the last @ of
// the authority, or failing that of the whole URL, unless the authority is plainly HOST:PORT.
std::string_view password_in(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::size_t colon = authority.find(':');
  if (colon == npos) return {};
  std::size_t end = authority.rfind('@');
  if (end == npos && !parse_integer(authority.substr(authority.rfind(':') + 1))) end = rest.rfind('@');
  return end == npos || end < colon ? std::string_view() : rest.substr(colon + 1, end - colon - 1);
}

}  // namespace

void hide_secrets(std::string_view name, std::string_view text) {
  if (looks_secret(name)) log::hide(text);
  constexpr std::string_view marker = "://";
  for (std::size_t at = 0; (at = text.find(marker)) != npos;) {
    text.remove_prefix(at + marker.size());
    const std::string_view password = password_in(text.substr(0, text.find(marker)));
    log::hide(password);
    log::hide(percent_decoded(password));
  }
}

void hide_secrets(const Setting& tree) {
  hide_secrets(tree.key, tree.value);
  for (const Setting& item : tree.items) hide_secrets(item);
}

}  // namespace outfall
