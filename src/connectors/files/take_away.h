#pragma once

#include "connectors/files/listing.h"

namespace outfall::files {

// Deletes or moves a file whose `end` is committed, unless it has changed since it was listed. False if it
// is still there. May be repeated.
bool take_away(const Options& options, const ListedFile& file, std::uint64_t end);

}  // namespace outfall::files
