#pragma once

#include <string>

#include "store/hdfs/kerberos.h"

namespace outfall::webhdfs {

// The Authorization header's value for one request to a host. libcurl's own cannot use a keytab.
[[nodiscard]] std::string negotiate(const hdfs::KerberosLogin& login, const std::string& host);

}  // namespace outfall::webhdfs
