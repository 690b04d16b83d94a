#pragma once

#include "connectors/files/bookmark.h"
#include "connectors/files/listing.h"

// What the options and a file's age say about its writer.
namespace outfall::files {

// A file that has not changed for this long is taken to have no writer, unless its store shows one. vsftpd
// drops an upload that stalls for as long.
constexpr Duration abandoned_after = std::chrono::minutes(5);
// The longest pause that is waited out in an upload that shows no sign of being one.
constexpr Duration longest_pause = std::chrono::seconds(30);
// The writer of a rotated file may add to it until it notices. An upload that goes on shows within this too.
constexpr Duration settled_after = std::chrono::seconds(5);
// The most by which a server's times are wrong, if they are in its own zone.
constexpr Duration zones_differ_by = std::chrono::hours(15);

// Whether it may be opened at all. A remote file has to pass `inspect` as well.
[[nodiscard]] bool is_ready(const Options& options, const ListedFile& file);
// For a ready file: whether more of it is to be expected.
[[nodiscard]] bool may_be_written(const Options& options, const ListedFile& file);
// Asks a store that is not remote. If that cannot tell, it has one until it has rested for `doubt`, unless
// `ready` vouches for it.
[[nodiscard]] bool has_writer(const Options& options, const ListedFile& file,
                              Duration doubt = abandoned_after);
[[nodiscard]] bool is_vouched_for(const Options& options);
// Whether it is in a remote store, nothing vouches for it, and it may be an upload that has paused.
[[nodiscard]] bool may_be_uploading(const Options& options, const ListedFile& file);
// The stage to which a ready file that is no upload may be taken now.
[[nodiscard]] Stage goal_of(const Options& options, const ListedFile& file, bool renamed);

// Whether the name is one that programs give a file until it is whole.
[[nodiscard]] bool is_temporary(std::string_view name);

}  // namespace outfall::files
