#pragma once

#include <memory>
#include <string>

#include "store/hdfs/settings.h"

namespace outfall::hdfs {

struct KerberosLogin {
  std::shared_ptr<void> credentials;  // A gss_cred_id_t.
  std::string principal;
};

// With a keytab, it gets a new ticket when half of the last one's life is over. A failure is `unavailable`,
// since a KDC comes back and a ticket cache is filled again. Safe on any thread.
[[nodiscard]] KerberosLogin log_in(const Kerberos& kerberos);

// Renews the ticket cache's ticket if it is renewable and half over. Cheap enough to call before each RPC.
void renew_ticket_cache();

}  // namespace outfall::hdfs
