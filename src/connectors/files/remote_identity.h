#pragma once

#include "connectors/files/rotated_copies.h"

// A remote store has no ids. There a file is known by its name, size and time, and failing that by its bytes.
namespace outfall::files {

// Clears the files' ids, and gives an unchanged one the time of its bookmark, of which a listing may show
// only the minute or the day. Returns those that are known under another name. Opens a file only if its name,
// or its size and time, suggest that.
[[nodiscard]] Origins identify_remote(const Options& options, const std::vector<ListedFile*>& files,
                                      const KnownFiles& known);

// A server has the same files whether it is reached with TLS or without. Gives those that are known only
// under another of FTP's schemes their positions under this one.
void take_over_from_other_schemes(const Options& options, SpoutContext& context);

// A listed file's time, with as much added from `exact_ms` as the listing has left out.
[[nodiscard]] std::int64_t refined_time(const FileInfo& listed, std::int64_t exact_ms);
// As the listing showed it.
[[nodiscard]] inline std::int64_t listed_time(const FileInfo& listed) { return refined_time(listed, 0); }

// Whether it was read within the minute that the listing shows, so that the listing would not show a
// replacement of the same size.
[[nodiscard]] bool may_hide_a_change(const FileInfo& listed, const KnownFile& known);
// Whether such a change would have happened by now.
[[nodiscard]] bool is_past_its_minute(std::int64_t read_ms);

}  // namespace outfall::files
