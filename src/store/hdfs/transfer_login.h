#pragma once

#include "net/sasl.h"

namespace outfall::hdfs {

// The name and password that Hadoop derives from an encoded token.
[[nodiscard]] net::Secret secret_of_token(std::string_view token);

// Authenticates a new connection to a DataNode's transfer port, and protects it as agreed.
void log_in_to_transfer(net::Socket& socket, net::Secret secret, net::Strength strength);

}  // namespace outfall::hdfs
