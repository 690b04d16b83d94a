#include "config/secrets.h"

#include <algorithm>
#include <array>

#include "base/server_url.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr auto npos = std::string_view::npos;

}  // namespace

// By the ending alone: sasl.oauthbearer.token.endpoint.url is no secret.
bool looks_secret(std::string_view name) {
  constexpr std::array endings{
      "password",   "passwd",  "passphrase", "secret", "token",       "key.pem",     "private_key",
      "secret_key", "api_key", "access_key", "_pass",  "credentials", "jaas.config", "oauthbearer.config"};
  const std::string lower = lower_case(name);
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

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
