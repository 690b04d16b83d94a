#include "connectors/parse/schema_registry.h"

#include <simdjson.h>

#include <algorithm>

#include "base/fail.h"
#include "base/server_url.h"
#include "base/text.h"
#include "format/avro/schema.h"
#include "outfall/log.h"
#include "store/curl.h"

namespace outfall::parse {
namespace {

namespace dom = simdjson::dom;

constexpr long connect_seconds = 5;
constexpr long reply_seconds = 20;
constexpr std::size_t longest_reply = 2 * avro::longest_schema;
constexpr std::size_t most_references = 500;

std::vector<Option> registry_options() {
  return {{.name = "url", .help = "http:// or https://", .required = true},
          {.name = "user", .help = "For basic authentication"},
          {.name = "password", .help = "That user's"},
          {.name = "ca", .help = "A PEM file of authorities to trust, in place of the system's"},
          {.name = "certificate", .help = "A PEM file with our own certificate"},
          {.name = "key", .help = "A PEM file with its key"}};
}

std::size_t take_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* into) {
  std::string& body = *static_cast<std::string*>(into);
  body.append(bytes, size);
  return body.size() <= longest_reply ? size : 0;
}

bool may_pass(CURLcode code) {
  constexpr std::array passing{CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
                               CURLE_SSL_CONNECT_ERROR,    CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,
                               CURLE_RECV_ERROR,           CURLE_PARTIAL_FILE,    CURLE_HTTP2,
                               CURLE_HTTP2_STREAM};
  return std::ranges::count(passing, code) > 0;
}

// The registry's own codes for a missing subject, version and schema. A proxy's 404 has none of them.
bool tells_of_no_schema(const std::string& body) {
  dom::parser parser;
  std::int64_t code = 0;
  return parser.parse(body)["error_code"].get(code) == simdjson::SUCCESS && code >= 40401 && code <= 40403;
}

std::string path_of(std::uint32_t id) { return fmt::format("/schemas/ids/{}", id); }

}  // namespace

SchemaRegistry::SchemaRegistry(const Setting& setting) {
  const Setting options =
      setting.kind == Setting::Kind::map ? apply_options(setting, registry_options()) : Setting();
  const Setting& given = options ? options["url"] : setting;
  const std::string start = lower_case(given.text().substr(0, 8));
  if (!start.starts_with("http://") && !start.starts_with("https://"))
    given.refuse("expected an http or https URL");
  const ServerUrl url = parse_server_url(given.text());
  if (url.host.empty() || url.rest.find_first_of("?# ") != std::string::npos)
    given.refuse("expected a host, and at most a path after it");
  url_ = fmt::format("{}://{}{}", url.scheme, url.host_and_port(), url.rest);
  while (url_.ends_with('/')) url_.pop_back();
  const auto text = [&](const char* name, const std::string& otherwise = {}) {
    return options[name] ? options[name].text() : otherwise;
  };
  user_ = text("user", url.user);
  password_ = text("password", url.password);
  log::hide(password_);
  authority_ = text("ca");
  certificate_ = text("certificate");
  key_ = text("key");
}

SchemaRegistry::Reply SchemaRegistry::get(const std::string& path) const {
  Reply reply;
  Curl curl;
  curl.set_text(CURLOPT_URL, url_ + path);
  curl.set_text(CURLOPT_USERNAME, user_);
  curl.set_text(CURLOPT_PASSWORD, password_);
  curl.set_text(CURLOPT_SSLCERT, certificate_);
  curl.set_text(CURLOPT_SSLKEY, key_);
  curl.trust(authority_);
  curl.set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl.set(CURLOPT_TIMEOUT, reply_seconds);
  curl.set(CURLOPT_WRITEFUNCTION, take_bytes);
  curl.set(CURLOPT_WRITEDATA, &reply.body);

  const CURLcode code = curl.perform();
  if (reply.body.size() > longest_reply)
    throw Failure("the registry's answer is over " + show_size(longest_reply));
  if (code != CURLE_OK) {
    fail(may_pass(code) ? Error::Kind::unavailable : Error::Kind::failed,
         "cannot reach the schema registry at {}: {}{}", url_, curl.cause_of(code),
         code == CURLE_PEER_FAILED_VERIFICATION ? "; its `ca` names the authority to trust" : "");
  }
  reply.status = curl.info(CURLINFO_RESPONSE_CODE, 0L);
  return reply;
}

std::optional<std::string> SchemaRegistry::body_of(Reply reply) const {
  const long status = reply.status;
  if (status == 200) return std::move(reply.body);
  if (status == 404 && tells_of_no_schema(reply.body)) return {};
  if (status >= 500 || status == 408 || status == 429)
    fail(Error::Kind::unavailable, "the schema registry at {} answers with HTTP {}", url_, status);
  fail(Error::Kind::failed, "the schema registry at {} answers with HTTP {}; check {}", url_, status,
       status == 401 || status == 403 ? "the user, the password and their rights" : "the URL");
}

// Rights are by subject, and the id that no schema has belongs to none.
void SchemaRegistry::check() const {
  Reply reply = get(path_of(0));
  if (reply.status != 403) static_cast<void>(body_of(std::move(reply)));
}

std::vector<std::string> SchemaRegistry::schemas_of(std::uint32_t id) const {
  // The registry's ids are signed.
  if (id > INT32_MAX) throw Failure("the registry does not have it");
  std::vector<std::string> paths;
  std::vector<std::string> texts;
  add_schemas(path_of(id), paths, texts);
  return texts;
}

void SchemaRegistry::add_schemas(const std::string& path, std::vector<std::string>& paths,
                                 std::vector<std::string>& texts) const {
  if (std::ranges::count(paths, path) > 0) return;
  if (paths.size() > most_references)
    throw Failure(fmt::format("it refers to more than {} others", most_references));
  paths.push_back(path);
  const std::optional<std::string> body = body_of(get(path));
  if (!body)
    throw Failure(paths.size() == 1 ? "the registry does not have it" : "the registry lacks " + path);

  dom::parser parser;
  auto reply = parser.parse(*body);
  std::string_view text;
  if (reply["schema"].get(text) != simdjson::SUCCESS)
    fail(Error::Kind::failed, "{} does not answer as a schema registry does; check the URL", url_);
  if (std::string_view type; reply["schemaType"].get(type) == simdjson::SUCCESS && type != "AVRO")
    throw Failure(fmt::format("it is {}, not Avro", type.substr(0, 20)));
  if (dom::array references; reply["references"].get(references) == simdjson::SUCCESS) {
    for (const dom::element reference : references) {
      std::string_view subject;
      std::int64_t version = 0;
      if (reference["subject"].get(subject) != simdjson::SUCCESS ||
          reference["version"].get(version) != simdjson::SUCCESS)
        throw Failure("it has a reference with no subject or version");
      add_schemas(fmt::format("/subjects/{}/versions/{}", percent_encoded(subject), version), paths, texts);
    }
  }
  texts.emplace_back(text);
}

}  // namespace outfall::parse
