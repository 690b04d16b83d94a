#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/task.h"

namespace outfall {

// Something durable that a sink has staged, as the commit records it.
struct Output {
  std::string sink;    // Filled in by the engine.
  std::string staged;  // Its name in the run's staging place.
  std::string name;    // Its final name, relative to the destination.
  std::uint64_t length = 0;
  std::uint32_t crc32c = 0;
  std::uint64_t records = 0;
  bool open = false;     // It outlives this commit, which covers only its first `length` bytes.
  bool visible = false;  // It already has its final name.

  bool operator==(const Output&) const = default;
};

// One attempt at running a topology. It ends with its process, or at the first error.
struct RunId {
  std::string ledger;
  std::string run;
};

// A sink's reminder of something that it made visible before any commit covered it.
struct Note {
  std::string sink;
  std::string staged;
  std::string text;
};

// What a sink's tasks need of their run. Safe on any thread; the calls wait for the ledger's store.
class RunScope {
 public:
  virtual ~RunScope() = default;

  [[nodiscard]] virtual const RunId& id() const = 0;
  // A number, counting from `least`, that no other call in any run of this ledger gets for that counter.
  virtual std::int64_t reserve(std::string_view counter, std::int64_t least = 1) = 0;
  // Stores a note until a commit closes the output with that staged name, or `recover` is given it.
  virtual void note(const Note& note) = 0;
  // Commits what `change` makes of the text that all workers keep under that name, and returns it. The text
  // starts empty. If another worker changes it first, `change` is called again.
  virtual std::string agree(std::string_view name,
                            const std::function<std::string(const std::string& text)>& change) = 0;
};

// How far a batch has taken a sink, by the time that picks its partitions.
struct Passage {
  // By `split_key`: the time that the split's records have reached, or the lowest number if none is certain.
  std::map<std::string, std::int64_t> splits;
  // The partitions that got records, each with the time at which it ends.
  std::map<std::string, std::int64_t> partitions;

  [[nodiscard]] static std::string split_key(const std::string& source, const std::string& split) {
    return source + '\n' + split;
  }
};

// When a partition is complete: once all splits that are not idle have passed its end by `after`.
struct CompletionRule {
  Duration after{};
  Duration idle{};  // A split with no backlog is idle when it has been silent for this long.
};

// The committing side of a sink. Any worker may repeat any call for any run, also at the same time as
// another worker, and also while that run's process is only paused. Safe on any thread.
class Destination {
 public:
  virtual ~Destination() = default;

  [[nodiscard]] virtual Address address() const = 0;
  // For `outfall verify`: the URLs of the directories that a published file may be in, in the order in which
  // it passes through them. None if its outputs are not files.
  [[nodiscard]] virtual std::vector<std::string> directories() const { return {}; }
  // Tries each address and permission, and leaves nothing behind.
  virtual void check() = 0;
  // What shows that a ledger other than this one (empty if there is none yet) has landed here, if anything.
  virtual std::string find_foreign_output(std::string_view ledger) = 0;
  // Called once at the start. Returns the runs of this ledger that have something staged here.
  virtual std::vector<std::string> open(std::string_view ledger) = 0;

  // Gives committed outputs, none of them open, their final names.
  virtual void publish(const RunId& run, std::span<const Output> outputs) = 0;
  // For a run that can commit no more: cuts the open outputs of its last commit back to their committed
  // length, publishes them with the rest, and withdraws what was noted but is not among them.
  virtual void recover(const RunId& run, std::span<const Output> outputs, std::span<const Note> notes) = 0;
  // Deletes all that the run still has staged.
  virtual void discard(const RunId& run) = 0;
  // Runs the user's actions on published outputs.
  virtual void announce(std::span<const Output> outputs) = 0;

  [[nodiscard]] virtual std::optional<CompletionRule> completion_rule() const { return {}; }
  // Tells readers that a partition is complete; again after late records, and perhaps after a crash.
  virtual void complete(const std::string& /*partition*/) {}
};

}  // namespace outfall
