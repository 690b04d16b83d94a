#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/hdfs/refusal.h"
#include "store/store.h"

// The JSON that WebHDFS answers in. Anything else is a `failed` Error.
namespace outfall::webhdfs {

// The result has no name.
[[nodiscard]] FileInfo parse_status(const std::string& json);
// A file lists as itself, without a name.
[[nodiscard]] std::vector<FileInfo> parse_listing(const std::string& json);
[[nodiscard]] bool parse_boolean(const std::string& json);
// From a file's block locations.
[[nodiscard]] bool parse_is_open(const std::string& json);
// Empty unless it is a Java exception. While `moving_data`, a plain IOException is a DataNode's trouble.
[[nodiscard]] std::optional<hdfs::Refusal> parse_refusal(const std::string& json, bool moving_data);

}  // namespace outfall::webhdfs
