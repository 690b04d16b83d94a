#include "mysql/url.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/server_url.h"
#include "base/text.h"
#include "outfall/error.h"

namespace outfall::mysql {
namespace {

ServerUrl parts_of(const Setting& option) {
  const std::string& text = option.text();
  try {
    return parse_server_url(text);
  } catch (const Error& error) {
    option.refuse(error.what());
  }
}

Setting parameters_of(const std::string& query, const Setting& option) {
  Setting parameters{.kind = Setting::Kind::map, .where = option.where};
  for (const std::string& pair : split(query, '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    std::string name = lower_case(pair.substr(0, equals));
    std::ranges::replace(name, '_', '-');
    parameters.items.push_back(
        Setting::of_text(name, percent_decoded(pair.substr(std::min(equals + 1, pair.size()))),
                         fmt::format("{}: {}", option.where, name)));
  }
  return apply_options(parameters, {{"socket"}, {"ssl-mode"}, {"ssl-ca"}, {"ssl-cert"}, {"ssl-key"}});
}

}  // namespace

bool Url::has_scheme(std::string_view text) {
  return text.starts_with("mysql://") || text.starts_with("mariadb://");
}

Url Url::parse(const Setting& option) {
  const ServerUrl parts = parts_of(option);
  // An @ further on means that a password was cut short, and would show as a port or a database.
  if (!has_scheme(option.text()) || parts.rest.find('@') != std::string::npos) {
    option.refuse(
        "expected mysql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ or / within a part percent-encoded");
  }
  Url url{
      .user = parts.user, .password = parts.password, .host = parts.host.empty() ? "localhost" : parts.host};
  if (parts.port != 0) url.port = parts.port;
  const std::size_t query = std::min(parts.rest.find('?'), parts.rest.size());
  url.database = percent_decoded(parts.rest.substr(0, query)).erase(0, 1);

  const Setting parameters = parameters_of(parts.rest.substr(query).erase(0, 1), option);
  url.socket = parameters["socket"].value;
  url.ca_file = parameters["ssl-ca"].value;
  url.certificate_file = parameters["ssl-cert"].value;
  url.key_file = parameters["ssl-key"].value;
  if (const Setting& mode = parameters["ssl-mode"]) {
    url.tls =
        static_cast<Tls>(mode.choice({"disabled", "preferred", "required", "verify_ca", "verify_identity"}));
    if (url.tls == Tls::verify_ca && url.ca_file.empty()) mode.refuse("verify_ca needs ssl-ca");
  } else if (!url.ca_file.empty()) {
    url.tls = Tls::verify_ca;
  }
  return url;
}

std::string Url::shown() const {
  const std::string server = socket.empty()
                                 ? ServerUrl{.host = host, .port = static_cast<int>(port)}.host_and_port()
                                 : '(' + socket + ')';
  return fmt::format("mysql://{}{}{}", user.empty() ? "" : user + '@', server,
                     database.empty() ? "" : '/' + database);
}

}  // namespace outfall::mysql
