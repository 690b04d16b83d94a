#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/hdfs/settings.h"
#include "store/store.h"

namespace outfall::webhdfs {

// How to reach and use one cluster over HTTP.
struct Cluster {
  // The parts of a URL. Reads HADOOP_CONF_DIR.
  Cluster(std::string_view scheme, std::string_view authority, const StoreOptions& options);

  bool tls = false;
  std::string name;                  // The start of its URLs.
  std::vector<std::string> origins;  // Each NameNode's or the gateway's, as in https://HOST:PORT.
  std::string ca;
  hdfs::Settings settings;
  bool syncs_on_close = false;  // The DataNodes sync each block without being asked.
};

}  // namespace outfall::webhdfs
