#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/files/known_files.h"
#include "connectors/files/listing.h"

namespace outfall::files {

// For some files, the split that tells of them under another name.
using Origins = std::unordered_map<const ListedFile*, std::string_view>;

// logrotate's `compress` and `copytruncate` move a log's bytes to a new file. This pairs each such file with
// the split whose bytes it seems to hold, by their names and times. A wrong guess loses nothing, because the
// bytes are compared before any are skipped.
[[nodiscard]] Origins find_rotated_copies(const Options& options, const std::vector<ListedFile*>& files,
                                          const KnownFiles& known);

// Until its rotation has ended, a copy cannot be told from a new file. Sets `may_be_copying`.
void mark_copies_under_way(const Options& options, const std::vector<ListedFile*>& files,
                           const KnownFiles& known, const Origins& origins);

// Some tools keep a file's time only to the second.
[[nodiscard]] std::int64_t latest_time_of(const FileInfo& file);
// "app.log.2" for "app.log.2.gz".
[[nodiscard]] std::string_view without_codec(const Options& options, std::string_view url);
// "app.log" for "app.log.2.gz" and for "app.log-20260301".
[[nodiscard]] std::string_view family_of(const Options& options, std::string_view url);
// Whether the last bytes that the bookmark has seen are at their place in the file.
[[nodiscard]] bool still_holds(const Options& options, const ListedFile& file, const Bookmark& mark);

}  // namespace outfall::files
