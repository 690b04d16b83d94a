#pragma once

#include <memory>
#include <optional>

#include "outfall/bolt.h"
#include "outfall/policies.h"
#include "sink/path_template.h"
#include "store/store.h"

namespace outfall {

// Refuses a template that could give two files the same name. The codec's extension is added if it is
// missing, because Hadoop's readers go by it.
[[nodiscard]] PathTemplate parse_file_name(const Setting& setting, cctz::time_zone zone,
                                           std::string_view codec_extension);

// Names from a template. The template and the destination outlive the result.
[[nodiscard]] std::unique_ptr<FileNameFormat> make_template_names(const PathTemplate& name,
                                                                  const Location& destination,
                                                                  BoltContext& context);
// The default: unique, and sorted by time.
[[nodiscard]] std::unique_ptr<FileNameFormat> make_default_names(std::string extension, BoltContext& context);
[[nodiscard]] bool is_default_name(std::string_view name);

// A file's name relative to the destination.
[[nodiscard]] std::string in_partition(std::string_view partition, std::string_view name);

}  // namespace outfall
