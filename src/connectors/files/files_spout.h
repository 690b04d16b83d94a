#pragma once

#include <memory>

#include "connectors/files/backlog.h"

namespace outfall::files {

[[nodiscard]] std::unique_ptr<Spout> make_spout(std::shared_ptr<Backlog> backlog);

// A `not_found` Error if it is missing.
FileInfo require_root(const Options& options);

}  // namespace outfall::files
