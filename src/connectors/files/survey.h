#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/files/bookmark.h"
#include "connectors/files/listing.h"

namespace outfall::files {

struct SurveyedFile {
  ListedFile file;
  std::optional<Position> position;  // Of the split with its name, which may tell of an earlier file.
  std::string renamed_from;          // The split that tells of this file, if that is another.
};

// The source's files, each once however many names it has, matched with what is known of them.
struct Survey {
  std::vector<SurveyedFile> files;
  std::vector<std::string> failures;
};

// `positions` must be older than the call: a listing from before a position would show a rename backwards.
[[nodiscard]] Survey take_survey(const Options& options, const Positions& positions);

// Moves the positions of renamed files to the splits of their new names, all in one step, since a file may
// have taken the name of another. Does nothing if one of those splits is no longer as in `positions`.
// Returns the splits that it changed.
std::vector<std::string> carry_over(const Survey& survey, const Positions& positions, SpoutContext& context);

}  // namespace outfall::files
