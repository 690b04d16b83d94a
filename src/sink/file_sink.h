#pragma once

#include "outfall/registry.h"
#include "store/store.h"

namespace outfall {

// Adds the `files` bolt and its built-in policies.
void register_file_sink(Registry& registry);

struct SinkOptions;

// What `outfall ddl` needs of a file sink. It lasts as long as the sink.
struct FileSinkView {
  const SinkOptions& options;
  const std::string& format_name;
  const RecordFormat& format;
  const Stream& input;
};

// Empty for any other bolt. The topology must have been planned.
[[nodiscard]] std::optional<FileSinkView> view_file_sink(const Operator& bolt);

// From now on the sink writes to the result, which is in memory, and runs no actions. Empty for any other
// bolt.
[[nodiscard]] std::optional<Location> keep_files_in_memory(Operator& bolt);

}  // namespace outfall
