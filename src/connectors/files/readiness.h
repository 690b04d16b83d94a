#pragma once

#include "connectors/files/bookmark.h"
#include "connectors/files/listing.h"

// What the options and a file's age say about its writer.
namespace outfall::files {

// Whether it may be opened at all.
[[nodiscard]] bool is_ready(const Options& options, const ListedFile& file);
// For a ready file: whether more of it is to be expected.
[[nodiscard]] bool may_be_written(const Options& options, const ListedFile& file);
// The stage to which a ready file may be taken now.
[[nodiscard]] Stage goal_of(const Options& options, const ListedFile& file, bool renamed);

}  // namespace outfall::files
