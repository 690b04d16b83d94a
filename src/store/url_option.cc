#include "store/url_option.h"

#include "outfall/error.h"

namespace outfall {

std::string authority_of(const Setting& tls) {
  const Setting given = apply_options(tls, {{.name = "ca"}});
  return given["ca"] ? location_of(given["ca"]).path : "";
}

StoreOptions login_of(const Setting& options) {
  StoreOptions login{.user = options["user"] ? options["user"].text() : ""};
  const Setting kerberos = apply_options(options[kerberos_option.name], {{"principal"}, {"keytab"}});
  if (kerberos["principal"]) login.principal = kerberos["principal"].text();
  if (kerberos["keytab"]) login.keytab = location_of(kerberos["keytab"]).path;
  login.ca = authority_of(options[tls_option.name]);
  return login;
}

Setting credentials_of(const Setting& options) {
  Setting credentials{.kind = Setting::Kind::map};
  for (const Option& option : {kerberos_option, tls_option}) {
    if (const Setting& given = options[option.name]) credentials.items.push_back(given);
  }
  return credentials;
}

Location location_of(const Setting& url, const StoreOptions& options) {
  const std::string& text = url.text();
  try {
    return open_store(text, options);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::usage) throw;
    url.refuse(error.what());
  }
}

}  // namespace outfall
