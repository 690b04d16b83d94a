#pragma once

#include <map>
#include <set>
#include <string>

#include "connectors/files/bookmark.h"
#include "connectors/files/files_options.h"

namespace outfall::files {

// Two workers can read one file under two names, if it is renamed or rotated before either has committed.
// They move different splits, so the ledger sees no conflict. This finds it, by comparing what this worker
// has not yet committed with what others have committed since its survey. A false alarm costs only a replay.
class Rivals {
 public:
  explicit Rivals(const Options& options) : options_(options) {}

  // Each says whether the two now clash. `survey` is the number of the one that the position rests on, or of
  // the latest one, which missed it.
  [[nodiscard]] bool note_own(const std::string& split, const Position& position, std::uint64_t survey);
  [[nodiscard]] bool note_foreign(const std::string& split, const Position& position, std::uint64_t survey);

  void forget_own(const std::string& split) { own_.forget(split); }
  // Once no work rests on an earlier survey.
  void forget_foreign_before(std::uint64_t survey);

 private:
  struct Sighting;
  using Entry = std::pair<const std::string, Sighting>;
  using ByIdentity = std::multimap<std::string_view, const Entry*>;
  struct Sighting {
    std::string identity;  // The file's id, or else its size and time.
    Bookmark mark;
    std::uint64_t survey = 0;
    ByIdentity::iterator indexed;
  };
  using BySplit = std::multimap<std::string, Sighting, std::less<>>;

  struct Sightings {
    // Null if nothing of the file has been read, or nothing tells it from others.
    const Entry* add(const std::string& split, const Position& position, std::uint64_t survey);
    BySplit::iterator erase(BySplit::iterator entry);
    void forget(const std::string& split);

    BySplit by_split;
    ByIdentity by_identity;
  };

  static bool has_other_name(const Sightings& others, const Entry& file, std::uint64_t since);
  bool has_log_or_copy(const Sightings& others, const Entry& file, std::uint64_t since);
  bool is_new_copy(const Entry& log, const Entry& copy);

  const Options& options_;
  Sightings own_;
  Sightings foreign_;
  // Each raises one alarm, since two live logs may be named like a log and its copy.
  std::set<std::string> copies_;
};

}  // namespace outfall::files
