#pragma once

#include "connectors/files/known_files.h"
#include "connectors/files/listing.h"

namespace outfall::files {

// What a survey found to do about one file.
struct Job {
  ListedFile file;
  Digest position = 0;  // Of its split, as the survey saw it.
  Stage goal = Stage::done;
  Stage last_goal = Stage::done;  // Higher than `goal` while it may be an upload.
  bool reads = true;              // If not, it has been read, and is only to be looked at or taken away.
};

}  // namespace outfall::files
