#pragma once

#include <map>
#include <string>

#include "connectors/files/bookmark.h"

namespace outfall::files {

// Two workers can read one file under two names, if it is renamed before either has committed. They move
// different splits, so the ledger sees no conflict. This finds it, by comparing what this worker has not yet
// committed with what others have committed since its survey.
class Rivals {
 public:
  // Each says whether the two now clash. `survey` is the number of the one that the position rests on, or of
  // the latest one, which missed it.
  [[nodiscard]] bool note_own(const std::string& split, const Position& position, std::uint64_t survey);
  [[nodiscard]] bool note_foreign(const std::string& split, const Position& position, std::uint64_t survey);

  void forget_own(const std::string& split);
  // Once no work rests on an earlier survey.
  void forget_foreign_before(std::uint64_t survey);

 private:
  struct Sighting {
    std::string split;
    std::uint64_t offset = 0;
    std::uint32_t crc = 0;
    std::uint64_t survey = 0;
  };
  // By the file's id, or else by its size and time.
  using Sightings = std::multimap<std::string, Sighting>;

  Sightings own_;
  Sightings foreign_;
  std::map<std::string, Sightings::iterator> own_by_split_;
};

}  // namespace outfall::files
