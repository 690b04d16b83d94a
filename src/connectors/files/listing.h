#pragma once

#include <deque>
#include <string>
#include <vector>

#include "connectors/files/files_options.h"
#include "outfall/error.h"

namespace outfall::files {

struct ListedFile {
  std::string path;
  std::string url;  // The name of its split.
  FileInfo info;
  // Whether the options ask for it. One that they do not may still be a known file under a new name.
  bool selected = false;
  bool marked = false;          // Whether its `ready` marker is there.
  bool may_be_copying = false;  // It is a log that a rotation may be copying just now, or that copy.

  // Only in a remote store: how long it is sure not to have changed, and its time from `stat`.
  Duration quiet{};
  std::int64_t exact_ms = 0;
  bool looks_paused = false;  // It grew, or was cut in mid-line, too lately to be abandoned.
};

// Not a vector, so that the memory of a long listing is given back as it is used up.
using ListedFiles = std::deque<ListedFile>;

struct Listing {
  ListedFiles files;
  std::vector<std::string> failures;  // Of directories that could not be listed.
};

// The files in and below the root, except hidden ones and Outfall's own. If the root is a file or is
// missing, `with_neighbours` adds the other files of its directory, where it may have been renamed to.
[[nodiscard]] Listing list_files(const Options& options, bool with_neighbours);

// Whether `pattern` and `exclude` let a file of that name land.
[[nodiscard]] bool passes_patterns(const Options& options, const std::string& name);

[[nodiscard]] inline bool same_version(const FileInfo& one, const FileInfo& other) {
  return one.id == other.id && one.size == other.size && one.modified_ms == other.modified_ms;
}

// Runs `action` and returns its Error, which concerns one file. An outage is for the engine to wait out.
template <class Action>
std::optional<Error> fault_of(Action action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::unavailable) throw;
    return error;
  }
}

// `not_found` if the path now leads to another file, as far as ids tell, or to none.
[[nodiscard]] std::unique_ptr<Reader> open_listed(const Options& options, const ListedFile& file,
                                                  std::uint64_t offset);

// Whether it is shorter than it was listed, or is gone.
[[nodiscard]] bool has_shrunk(const Options& options, const ListedFile& file);

// The path below the root, or the name if it is the root.
[[nodiscard]] std::string relative_path(const Options& options, const ListedFile& file);

}  // namespace outfall::files
