#include "cli/nimbus_flags.h"

#include <cstdlib>

#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall::cli {
namespace {

const Option storm_flag{
    .name = "storm",
    .help =
        "Nimbus, as HOST:PORT, or several with commas; by default STORM_NIMBUS. USER@HOST:PORT logs in by "
        "DIGEST-MD5, with the password in STORM_PASSWORD"};
const Option nimbus_kerberos_flag{
    .name = "kerberos",
    .shape = Option::Shape::map,
    .help =
        "Log in by Kerberos: service=NAME, which starts Nimbus's principal, and in place of the ticket cache "
        "principal=NAME,keytab=FILE"};

std::vector<ServerUrl> nimbus_addresses(const Arguments& arguments) {
  constexpr int usual_port = 6627;
  Setting given = arguments[storm_flag];
  if (const char* variable = std::getenv("STORM_NIMBUS"); !given && variable != nullptr) {
    given = Setting::of_text("storm", variable, "STORM_NIMBUS");
  }
  if (!given) fail(Error::Kind::usage, "--storm is missing; give Nimbus's HOST:PORT, or set STORM_NIMBUS");

  // The login is written once, for all of them.
  const std::string& text = given.text();
  const std::size_t hosts = text.rfind('@') + 1;
  const char* password = std::getenv("STORM_PASSWORD");
  std::vector<ServerUrl> addresses;
  for (const std::string& host : split(text.substr(hosts), ',')) {
    ServerUrl& address = addresses.emplace_back();
    const bool parsed = unless(
        Error::Kind::usage, [&] { address = parse_server_url("storm://" + text.substr(0, hosts) + host); });
    if (!parsed || address.host.empty() || !address.rest.empty())
      given.refuse("expected HOST:PORT or USER@HOST:PORT");
    if (address.port == 0) address.port = usual_port;
    if (address.user.empty() || !address.password.empty()) continue;
    if (password == nullptr) given.refuse("a user needs a password; set STORM_PASSWORD");
    log::hide(address.password = password);
  }
  return addresses;
}

std::optional<storm::KerberosOptions> nimbus_kerberos(const Arguments& arguments) {
  const Setting given = arguments[nimbus_kerberos_flag];
  if (!given) return {};
  const Setting options =
      apply_options(given, {{.name = "service", .required = true}, {"principal"}, {"keytab"}});
  return storm::KerberosOptions{options["service"].text(), options["principal"].value,
                                options["keytab"].value};
}

}  // namespace

FlagGroup nimbus_flags() { return {"Cluster", {storm_flag, nimbus_kerberos_flag}}; }

storm::Nimbus connect_to_nimbus(const Arguments& arguments) {
  return {nimbus_addresses(arguments), nimbus_kerberos(arguments)};
}

}  // namespace outfall::cli
