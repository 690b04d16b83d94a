#pragma once

#include <string>

#include "net/kerberos.h"

namespace outfall::webhdfs {

// The Authorization header's value for one request to a host. libcurl's own cannot use a keytab.
[[nodiscard]] std::string negotiate(const net::KerberosLogin& login, const std::string& host);

}  // namespace outfall::webhdfs
