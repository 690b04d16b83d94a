#pragma once

#include <cstdint>
#include <string>

#include "store/hdfs/namenode.h"
#include "store/store.h"

namespace outfall::hdfs {

// Does `Store::cut_back` for the store of that NameNode. False if it is not done yet; the recovery goes on,
// and a later call takes it up.
[[nodiscard]] bool cut_file_back(Store& store, NameNode& namenode, const std::string& path,
                                 std::uint64_t length, const std::string& scratch);

}  // namespace outfall::hdfs
