#pragma once

#include <string>
#include <string_view>

#include "store/hdfs/configuration.h"

namespace outfall::hdfs {

// The URL that viewfs://TABLE/PATH stands for. `path` has no empty, "." or ".." part.
[[nodiscard]] std::string resolve_mount(const Configuration& configuration, std::string_view table,
                                        const std::string& path);

}  // namespace outfall::hdfs
