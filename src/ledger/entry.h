#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "outfall/sink.h"
#include "outfall/spout.h"

namespace outfall {

// The move of one split.
struct Range {
  std::string source;
  std::string split;
  std::optional<Position> from;
  Position to;
};

// A component's name and address.
struct Endpoint {
  std::string name;
  Address address;

  bool operator==(const Endpoint&) const = default;
};

// One step of the ledger. It is valid only if each range starts at its split's position.
struct Entry {
  enum class Kind {
    commit,   // A batch, with its outputs.
    start,    // New sources, or the first positions of splits.
    reserve,  // A number taken from a counter, which is a split of the source with no name.
    seek,     // A position moved on purpose.
  };

  Kind kind = Kind::commit;
  std::string run;
  std::uint64_t serial = 0;  // Among its run's entries.
  std::uint64_t batch = 0;
  std::int64_t time_ms = 0;
  std::vector<Range> ranges;
  std::vector<Output> outputs;
  std::vector<Endpoint> sources;
  std::uint64_t records = 0;
  std::uint64_t rejected = 0;
};

// What the entries up to `number` add up to. A snapshot is one of these.
struct LedgerState {
  std::uint64_t number = 0;
  std::map<std::string, Positions, std::less<>> positions;  // By source.
  std::vector<Endpoint> sources;
  // The outputs of each run's last commit, until that run is gone.
  std::map<std::string, std::vector<Output>> unfinished;
  std::uint64_t records = 0;
  std::uint64_t rejected = 0;
  std::uint64_t seeks = 0;
  std::uint64_t last_batch = 0;
  std::int64_t last_commit_ms = 0;

  [[nodiscard]] std::optional<Position> position(std::string_view source, std::string_view split) const;
  // The first range that does not start at its split's position, if any.
  [[nodiscard]] const Range* find_conflict(const Entry& entry) const;
  void apply(const Entry& entry);
};

// What a run says of itself, so that anyone can retire it after the topology has changed.
struct RunRecord {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t started_ms = 0;
  std::vector<Endpoint> sinks;
};

struct LastError {
  std::int64_t time_ms = 0;
  std::string host;
  std::string message;
};

}  // namespace outfall
