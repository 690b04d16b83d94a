#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/files/known_files.h"
#include "connectors/files/listing.h"

namespace outfall::files {

// logrotate's `compress` and `copytruncate` move a log's bytes to a new file. This pairs each such file with
// the split whose bytes it seems to hold, by their names and times. A wrong guess loses nothing, because the
// bytes are compared before any are skipped.
[[nodiscard]] std::unordered_map<const ListedFile*, std::string_view> find_rotated_copies(
    const Options& options, const std::vector<const ListedFile*>& files, const KnownFiles& known);

}  // namespace outfall::files
