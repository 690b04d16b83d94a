#pragma once

#include <string_view>

#include "store/store.h"

namespace outfall {

// The parts of a webhdfs:// or swebhdfs:// URL. Reads HADOOP_CONF_DIR, and touches no server.
//
// The protocol always makes a directory's parents, so `make_directory` looks for the parent first. Through a
// gateway, `create` and `rename` must also look before they act. That is no way to fence a run, so there
// `make_directory`, with which every run on a ledger starts, is refused.
[[nodiscard]] Location open_webhdfs(std::string_view scheme, std::string_view authority,
                                    std::string_view path, const StoreOptions& options);

}  // namespace outfall
