#pragma once

#include <unordered_map>

#include "connectors/files/job.h"

// Neither FTP nor SFTP tells whether a file is still being uploaded, and a server's clock may be wrong. So a
// file counts as whole if it looks whole and has been seen not to change for a moment, or has been seen not
// to change for longer than an upload pauses. That is far longer for one that shows signs of being an upload.
namespace outfall::files {

// What listings have shown of the files that have not landed yet.
class Uploads {
 public:
  // Of a listing, whose files follow. Those of the last one that do not are forgotten.
  void begin(Clock::time_point asked);
  // Sets `quiet` and `looks_paused`. Returns whether the file is worth a look even if it may be an upload.
  bool observe(const Options& options, ListedFile& file);
  // It does not look whole.
  void suspect(const ListedFile& file);

 private:
  struct Sighting {
    std::uint64_t size;
    std::int64_t time_ms;
    Clock::time_point since;
    bool suspect;
    Clock::time_point paused_until;
  };
  using Sightings = std::unordered_map<std::uint64_t, Sighting>;  // By the hash of the URL.

  Clock::time_point asked_;
  Clock::time_point answered_;
  Sightings earlier_;
  Sightings latest_;
};

enum class Finding : std::uint8_t {
  ready,
  too_young,  // For `ready: {age}`.
  arriving,
  unfinished,  // It ends in mid-line.
};

// Asks the server about a file that is about to be used, sets its exact time, and raises the job's goal if
// that allows. `not_found` if it is gone.
[[nodiscard]] Finding inspect(const Options& options, Job& job);

}  // namespace outfall::files
