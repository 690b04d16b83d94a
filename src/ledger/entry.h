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

// Where a sink's published files are.
struct Whereabouts {
  std::vector<std::string> directories;
  std::string user;

  auto operator<=>(const Whereabouts&) const = default;
  [[nodiscard]] static Whereabouts of(const Destination& destination) {
    return {destination.directories(), destination.address().options["user"]};
  }
};

// Partitions that a sink has marked as complete, as they stood at entry `as_of`.
struct Completion {
  std::string sink;
  std::uint64_t as_of = 0;
  std::vector<std::string> partitions;
};

// One step of the ledger. It is valid only if each range starts at its split's position.
struct Entry {
  enum class Kind {
    commit,    // A batch, with its outputs.
    start,     // New sources, or the first positions of splits.
    reserve,   // A counter's next number, or text that all agree on: splits of the source with no name.
    seek,      // A position moved on purpose.
    refusal,   // A target has refused tuples of an earlier commit.
    complete,  // Partitions were marked.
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
  std::map<std::string, Passage> passages;  // By sink.
  std::optional<Completion> completion;
  std::map<std::string, Whereabouts> whereabouts;  // By sink, in a run's first commit.
};

// An output with no final name is a batch in a journal.
[[nodiscard]] inline bool is_journaled(const Output& output) { return output.name.empty(); }

// Such a batch's place in the order in which its sink's target gets them.
struct Turn {
  std::uint64_t number = 0;  // Its entry.
  std::uint64_t after = 0;   // The entry of the sink's batch before it; zero if there is none.
  std::string run;
  Output output;
};

// What the passages and completions of one sink add up to.
struct SinkClock {
  struct Reached {
    std::int64_t time_ms = INT64_MIN;
    std::int64_t seen_ms = 0;  // When a commit last had records of that split.
  };
  struct Unmarked {
    std::int64_t end_ms = INT64_MIN;
    std::uint64_t number = 0;  // The last entry with records of that partition.
  };

  std::map<std::string, Reached> splits;
  std::map<std::string, Unmarked> partitions;
  std::int64_t completed_until_ms = INT64_MIN;
};

class Segment;

// The positions that entries `first` to `last` moved, as of the last.
struct SegmentLabel {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint32_t crc32c = 0;
  std::shared_ptr<const Segment> contents;  // Null until it is loaded.
};

// What the entries up to `number` add up to. A snapshot is one of these.
struct LedgerState {
  std::uint64_t number = 0;
  // By source, with every source. Of a named one, only what has moved since the last segment.
  std::map<std::string, Positions, std::less<>> positions;
  std::vector<Endpoint> sources;
  // The outputs of each run's last commit, until that run is gone.
  std::map<std::string, std::vector<Output>> unfinished;
  std::uint64_t records = 0;
  std::uint64_t rejected = 0;  // Less those that have been retried.
  std::uint64_t seeks = 0;
  std::uint64_t last_batch = 0;
  std::int64_t last_commit_ms = 0;
  // Those of `unfinished`, in order. All that are not applied yet are among them.
  std::vector<Turn> turns;
  std::map<std::string, std::uint64_t> last_turns;  // By sink.
  std::map<std::string, SinkClock> clocks;          // By sink.
  // Oldest first. They follow from the entries alone, so every run has the same ones.
  std::vector<SegmentLabel> segments;

  // More positions than this make a segment. Small in tests.
  static inline std::size_t most_in_memory = 8192;

  [[nodiscard]] PositionWalk walk(std::string_view source) const;
  // Those of the source with no name, which are all in memory.
  [[nodiscard]] const Positions& own_positions() const;
  [[nodiscard]] std::optional<Position> position(std::string_view source, std::string_view split) const;
  // The first range that does not start at its split's position, if any.
  [[nodiscard]] const Range* find_conflict(const Entry& entry) const;
  void apply(const Entry& entry);
  // Drops what is kept for a run until it is gone.
  void forget_run(const std::string& run);
  // Drops the times of splits that had been silent for days at the last commit, such as finished files.
  void forget_silent_splits();
};

// The name, among the splits of the source with no name, of what `RunScope::agree` keeps.
[[nodiscard]] inline std::string agreed_split(std::string_view name) { return "agreed " + std::string(name); }

// Leads the names of those splits that count the dead letters that have been retried.
inline constexpr std::string_view retried_prefix = "retried ";

// What a run says of itself, so that anyone can retire it after the topology has changed.
struct RunRecord {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t started_ms = 0;
  std::vector<Endpoint> sinks;
};

// The splits that a run is reading, by source. The empty name stands for all of a source's.
struct Holdings {
  std::map<std::string, std::vector<std::string>> splits;

  bool operator==(const Holdings&) const = default;
};

struct LastError {
  std::int64_t time_ms = 0;
  std::string host;
  std::string message;
};

}  // namespace outfall
