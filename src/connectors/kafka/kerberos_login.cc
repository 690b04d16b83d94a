#include "connectors/kafka/kerberos_login.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <pthread.h>

#include "base/fail.h"
#include "net/kerberos.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

net::KerberosLogin get_ticket(const std::string& principal, const std::string& keytab) try {
  return net::log_in({principal, keytab, "set sasl.kerberos.principal and sasl.kerberos.keytab"});
} catch (const Error& error) {
  fail(error.kind(), "cannot log in to Kafka: {}{}", error.what(),
       keytab.empty() ? "" : "; check that it is readable, and has the keys of sasl.kerberos.principal");
}

}  // namespace

KerberosLogin::KerberosLogin(std::string principal, std::string keytab)
    : principal_(std::move(principal)), keytab_(std::move(keytab)) {
  static_cast<void>(get_ticket(principal_, keytab_));
}

// librdkafka takes no credentials but the default ones, which GSSAPI lets each thread choose for itself.
void KerberosLogin::prepare_thread() const noexcept {
  const std::string cache = fmt::format("MEMORY:outfall-kafka-{:x}", pthread_self());
  gss_key_value_element_desc place{"ccache", cache.c_str()};
  const gss_key_value_set_desc store{1, &place};
  OM_uint32 minor = 0;
  const char* chosen = "MEMORY:outfall-no-ticket";
  gss_krb5_ccache_name(&minor, nullptr, nullptr);  // Back to the user's own cache.
  try {
    const net::KerberosLogin login = get_ticket(principal_, keytab_);
    if (gss_store_cred_into(&minor, static_cast<gss_cred_id_t>(login.credentials.get()), GSS_C_INITIATE,
                            GSS_C_NO_OID, /*overwrite=*/1, /*as_default=*/0, &store, nullptr,
                            nullptr) == GSS_S_COMPLETE) {
      chosen = cache.c_str();
    }
  } catch (const Error& error) {
    log::warn_once(error.what());
  }
  gss_krb5_ccache_name(&minor, chosen, nullptr);
}

void KerberosLogin::renew() const {
  if (keytab_.empty()) net::renew_ticket_cache();
}

}  // namespace outfall::kafka
