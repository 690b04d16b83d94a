#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ledger/entry.h"
#include "store/store.h"

namespace outfall {

// What a ledger's whole history says.
struct Audit {
  struct Seek {
    std::int64_t time_ms = 0;
    Range move;
  };
  struct File {
    Output output;                   // As its last commit has it.
    const Whereabouts* whereabouts;  // Only during the visit. Null if the ledger does not say.
  };

  std::uint64_t entries = 0;
  std::uint64_t records = 0;
  std::size_t splits = 0;
  std::vector<std::string> breaks;  // Each gap or overlap, in words.
  std::vector<Seek> seeks;
  std::size_t unsettled_files = 0;  // Not shown: still open, or perhaps not yet published.
};

// Only reads. Shows each file on the way, since there may be more than memory holds.
[[nodiscard]] Audit audit_ledger(const Location& state, const std::function<void(Audit::File)>& visit);

struct FileVerdict {
  enum class Kind { intact, moved, removed, damaged };

  Kind kind = Kind::removed;
  std::string url;
  std::string cause;  // Of damage.
};

// Looks for the file in each of its directories, and reads it unless `length_only`.
[[nodiscard]] FileVerdict check_file(const Output& output, const std::vector<Location>& directories,
                                     bool length_only);

}  // namespace outfall
