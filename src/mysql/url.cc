#include "mysql/url.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "outfall/log.h"

namespace outfall::mysql {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string decoded(const std::string& text) {
  int size = 0;
  const CurlText plain(curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free);
  return {plain.get(), static_cast<std::size_t>(size)};
}

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, 0) != CURLUE_OK) return {};
  return CurlText(text, curl_free).get();
}

Setting parameters_of(const std::string& query, const Setting& option) {
  Setting parameters{.kind = Setting::Kind::map, .where = option.where};
  for (const std::string& pair : split(query, '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    std::string name = lower_case(pair.substr(0, equals));
    std::ranges::replace(name, '_', '-');
    parameters.items.push_back(Setting::of_text(name, decoded(pair.substr(std::min(equals + 1, pair.size()))),
                                                fmt::format("{}: {}", option.where, name)));
  }
  return apply_options(parameters, {{"socket"}, {"ssl-mode"}, {"ssl-ca"}, {"ssl-cert"}, {"ssl-key"}});
}

}  // namespace

bool Url::has_scheme(std::string_view text) {
  return text.starts_with("mysql://") || text.starts_with("mariadb://");
}

Url Url::parse(const Setting& option) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) { return part_of(parts.get(), which); };
  // An @ further on means that a password was cut short, and would show as a port or a database.
  if (!has_scheme(option.text()) ||
      curl_url_set(parts.get(), CURLUPART_URL, option.text().c_str(), CURLU_NON_SUPPORT_SCHEME) !=
          CURLUE_OK ||
      (part(CURLUPART_PATH) + part(CURLUPART_QUERY) + part(CURLUPART_FRAGMENT)).find('@') !=
          std::string::npos) {
    option.refuse(
        "expected mysql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? # or space within a part "
        "percent-encoded");
  }

  Url url{.user = decoded(part(CURLUPART_USER)),
          .password = decoded(part(CURLUPART_PASSWORD)),
          .host = part(CURLUPART_HOST)};
  log::hide(url.password);
  if (url.host.starts_with('[')) url.host = url.host.substr(1, url.host.size() - 2);
  url.port = static_cast<unsigned>(parse_integer(part(CURLUPART_PORT)).value_or(url.port));
  url.database = decoded(part(CURLUPART_PATH)).erase(0, 1);

  const Setting parameters = parameters_of(part(CURLUPART_QUERY), option);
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
  const bool is_ipv6 = host.find(':') != std::string::npos;
  const std::string server =
      socket.empty() ? fmt::format("{}:{}", is_ipv6 ? '[' + host + ']' : host, port) : '(' + socket + ')';
  return fmt::format("mysql://{}{}{}", user.empty() ? "" : user + '@', server,
                     database.empty() ? "" : '/' + database);
}

}  // namespace outfall::mysql
