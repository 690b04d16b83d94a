#pragma once

#include <atomic>
#include <memory>

#include "connectors/files/files_options.h"

namespace outfall::files {

// What the tasks of one spout share.
struct Shared {
  Options options;
  // Held by a task from carrying positions over until they are committed. A rename can touch the splits of
  // any task, and two tasks that both recorded it would undo each other's batch for ever.
  std::atomic<bool> carrying = false;
};

[[nodiscard]] std::unique_ptr<Spout> make_spout(std::shared_ptr<Shared> shared);

// A `not_found` Error if it is missing.
FileInfo require_root(const Options& options);

}  // namespace outfall::files
