#pragma once

#include <string>

namespace outfall::kafka {

// Provides the tickets for GSSAPI. librdkafka would run kinit through a shell, and overwrite the user's
// ticket cache. Safe on any thread.
class KerberosLogin {
 public:
  // Without a keytab it uses the ticket cache. Throws `unavailable` if there is no ticket to be had.
  KerberosLogin(std::string principal, std::string keytab);

  // Has the next login on this thread use a fresh ticket. If there is none, that login fails.
  void prepare_thread() const noexcept;
  // Keeps a ticket cache alive between logins. Cheap.
  void renew() const;

 private:
  const std::string principal_;
  const std::string keytab_;
};

}  // namespace outfall::kafka
