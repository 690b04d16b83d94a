#pragma once

#include <string>
#include <string_view>

#include "store/hdfs/settings.h"

namespace outfall::hdfs {

// Greets an RPC server, and under Kerberos authenticates and protects the connection: with the encoded block
// token, if there is one. Returns the user to name in the connection's context; empty for none.
[[nodiscard]] std::string log_in_to_rpc(net::Socket& socket, const net::Address& server,
                                        const Settings& settings, std::string_view token);

}  // namespace outfall::hdfs
