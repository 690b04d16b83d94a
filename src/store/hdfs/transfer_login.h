#pragma once

#include "store/hdfs/sasl.h"

namespace outfall::hdfs {

// Authenticates a new connection to a DataNode's transfer port, and protects it as agreed.
void log_in_to_transfer(Socket& socket, Secret secret, Strength strength);

}  // namespace outfall::hdfs
