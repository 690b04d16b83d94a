#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace outfall::net {

struct KerberosUser {
  std::string principal;  // With both of these empty, the ticket cache's.
  std::string keytab;
  std::string_view how_to_give_keytab = "give `kerberos` a principal and a keytab";
};

struct KerberosLogin {
  std::shared_ptr<void> credentials;  // A gss_cred_id_t.
  std::string principal;
};

// With a keytab, it gets a new ticket when half of the last one's life is over. A failure is `unavailable`,
// since a KDC comes back and a ticket cache is filled again. Safe on any thread.
[[nodiscard]] KerberosLogin log_in(const KerberosUser& user);

// Renews the ticket cache's ticket if it is renewable and half over. Cheap enough to call before each RPC.
void renew_ticket_cache();

}  // namespace outfall::net
