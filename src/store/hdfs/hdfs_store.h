#pragma once

#include <string_view>

#include "store/store.h"

namespace outfall {

// The parts of an hdfs:// URL. Reads HADOOP_CONF_DIR, and touches no server.
[[nodiscard]] Location open_hdfs(std::string_view authority, std::string_view path,
                                 const StoreOptions& options);

// The place that a ViewFs mount table has for the path.
[[nodiscard]] Location open_viewfs(std::string_view table, std::string_view path,
                                   const StoreOptions& options);

}  // namespace outfall
