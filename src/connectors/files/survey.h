#pragma once

#include <string>
#include <vector>

#include "connectors/files/known_files.h"
#include "connectors/files/listing.h"

namespace outfall::files {

struct RenamedFile {
  ListedFile file;
  std::string from;  // The split that tells of it.
};

// The source's files, each once however many names it has, matched with what is known of them.
struct Survey {
  ListedFiles files;
  std::vector<RenamedFile> renamed;  // These are not among `files`.
  std::vector<std::string> failures;
};

// `known` must be older than the call: a listing from before a position would show a rename backwards.
[[nodiscard]] Survey take_survey(const Options& options, KnownFiles& known);

// What moves the positions of the renamed files to the splits of their new names. It has to be done in one
// step, since a file may have taken the name of another.
[[nodiscard]] Positions carry_over(const Survey& survey, const KnownFiles& known);

}  // namespace outfall::files
