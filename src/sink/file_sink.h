#pragma once

#include "outfall/registry.h"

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

}  // namespace outfall
