#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/task.h"

namespace outfall {

struct Reads;

// How far a split has been read.
struct Position {
  std::int64_t offset = 0;   // The first thing not yet read.
  std::string detail;        // Text that the spout needs to resume, or to tell that the source was replaced.
  std::int64_t time_ms = 0;  // The source time of the last record read; zero if unknown.

  bool operator==(const Position&) const = default;
};

// By split name.
using Positions = std::map<std::string, Position, std::less<>>;
using PositionVisitor = std::function<void(const std::string& split, const Position& position)>;
// Shows the positions of one moment, in order of name, without holding them all in memory. It may be kept,
// and called again and on any thread.
using PositionWalk = std::function<void(const PositionVisitor& visit)>;

[[nodiscard]] inline PositionWalk walk_over(Positions positions) {
  return [kept = std::make_shared<const Positions>(std::move(positions))](const PositionVisitor& visit) {
    for (const auto& [split, position] : *kept) visit(split, position);
  };
}

[[nodiscard]] inline Positions positions_in(const PositionWalk& walk) {
  Positions all;
  walk([&](const std::string& split, const Position& position) {
    all.emplace_hint(all.end(), split, position);
  });
  return all;
}

// An ordered piece of a source, such as a Kafka partition or a file, as one task is reading it.
class Split {
 public:
  Split(std::string source, std::string name, std::optional<Position> position)
      : source_(std::move(source)), name_(std::move(name)), position_(std::move(position)) {}
  // Only for the origins of records, and never advanced: one file of a split, which may be an archive.
  Split(const Split& whole, std::string name, std::shared_ptr<const std::string> head)
      : source_(whole.source_), name_(std::move(name)), head_(std::move(head)) {}

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  // After all that this task has emitted from it. Empty if it has never been read.
  [[nodiscard]] const std::optional<Position>& position() const { return position_; }
  // If `Reads::rows` asks for it: the file's first lines, wherever reading began. Its last byte is the one
  // that ends the file's lines, LF or CR.
  [[nodiscard]] const std::shared_ptr<const std::string>& head() const { return head_; }

 private:
  friend class SplitTracker;
  std::string source_;
  std::string name_;
  std::optional<Position> position_;
  std::shared_ptr<const std::string> head_;
};

using SplitPtr = std::shared_ptr<Split>;

// Claims are not exclusive. If two tasks or workers read the same stretch of a split, the ledger takes
// the first commit and the other task is rewound, so sharing work out badly costs time and nothing else.
// Split names and details may be any bytes.
class SpoutContext : public TaskContext {
 public:
  // With --drain: end once all that was there at the start has been read.
  [[nodiscard]] virtual bool draining() const = 0;
  // Stable text that tells this ledger from every other, fit for the name of a consumer group.
  [[nodiscard]] virtual const std::string& ledger_key() const = 0;
  // Whether no other worker seems to be alive. Asks the ledger's store.
  [[nodiscard]] virtual bool alone() const = 0;
  // False if no bolt reads that field, so that it may be left null.
  [[nodiscard]] virtual bool is_read(std::string_view field) const = 0;

  // Reads what other workers have committed since. `committed` and `claim` answer from memory.
  virtual void refresh() = 0;
  // The ledger's positions for this spout, or for one of its splits.
  [[nodiscard]] virtual Positions committed() const = 0;
  [[nodiscard]] virtual std::optional<Position> committed(std::string_view split) const = 0;
  virtual void look_at_committed(const std::function<void(const Positions&)>& look) const {
    look(committed());
  }
  // For a source with very many splits.
  [[nodiscard]] virtual PositionWalk walk_committed() const { return walk_over(committed()); }
  // Commits first positions at once, unless one of those splits already has one.
  virtual void pin(const Positions& starts) = 0;

  // The split at the position to read on from: this task's own if that is uncommitted, else the ledger's.
  virtual SplitPtr claim(std::string_view split) = 0;
  // Call before `next` returns, for each split that it emitted from or skipped over. All that one call of
  // `next` emits and advances is committed together, or not at all.
  virtual void advance(const SplitPtr& split, Position to) = 0;
  // Whether all that this task has advanced over is committed.
  [[nodiscard]] virtual bool settled() const = 0;

  // For `outfall status`: all the splits that this task is reading now. The empty name stands for every one.
  virtual void report_splits(const std::vector<std::string>& /*splits*/) {}
  // Shows `word` (letters, digits and dots) to the workers that meet under the same `group`, in place of this
  // worker's last, and returns the words of the live others. Asks the ledger's store.
  virtual std::vector<std::string> meet(std::string_view /*group*/, std::string_view /*word*/) { return {}; }
  // Until the next rewind, `clashes` sees each position of this spout that another worker commits, before any
  // later commit of ours. If it says yes, all that is uncommitted is dropped. It runs on any thread, and may
  // not call this context.
  using Clash = std::function<bool(const std::string& split, const Position& position)>;
  virtual void watch_others(const Clash& /*clashes*/) {}

  // For the progress bar, from a task that will end: how much it has read, of how much, in any one unit.
  virtual void report_progress(std::uint64_t done, std::uint64_t total) = 0;
  // Logs a fault that leaves part of the source unread. The rest goes on landing; the exit status is 1.
  virtual void report_failure(std::string_view message) = 0;
  // Ends the run with that error, but only after all that has been read is committed.
  virtual void halt(std::string_view message) = 0;
};

// Adds a source record to a block, with a copy of its bytes as the first field. Returns its fields.
[[gnu::always_inline]] inline Value* add_record(Block& block, const SplitPtr& split, std::int64_t position,
                                                std::int64_t time_ms, std::string_view bytes) {
  block.hold(split);
  bytes = block.keep(bytes);
  Value* fields = block.add(block.keep(Origin{split.get(), position, time_ms, bytes}));
  fields[0] = Value(bytes);
  return fields;
}

// One task of a source. All calls come on one thread, which is the task's own. An `unavailable` Error is
// waited out and followed by `rewind`; any other exception stops the run. Neither loses anything.
class Spout {
 public:
  enum class Next {
    more,  // Call again at once.
    idle,  // Nothing now: call again after a short pause.
    done,  // The source has ended. `committed` is still called.
  };

  virtual ~Spout() = default;
  // Errors here, of any kind, stop the start.
  virtual void open(SpoutContext& context) = 0;
  // Emits about one block. It may wait for input, but briefly: batches end only between calls.
  virtual Next next() = 0;
  // Between calls of `next`, before a batch ends: the last chance to check what it has emitted on trust.
  // A `superseded` Error, here or from `next`, drops the batch and is followed by `rewind` at once.
  virtual void vouch() {}
  // These positions are durable: the source may be told.
  virtual void committed(const Positions& /*positions*/) {}
  // All that was uncommitted is dropped, and every SplitPtr is stale: claim again and read on from there.
  // The last batch may have been committed without a call to `committed`.
  virtual void rewind() = 0;
};

// How far a split's position is behind its source.
struct Lag {
  std::int64_t records = 0;
  std::int64_t time_ms = 0;  // The age of the oldest record that has not landed.
};

// A record as its dead letter has it.
struct RejectedRecord {
  std::string split;
  std::int64_t position = 0;
  std::int64_t time_ms = 0;
  std::string_view bytes;
  std::shared_ptr<const std::string> head;  // As `Split::head`.
  std::map<std::string, Value, std::less<>> fields;
};

// A spout component: checked options, from which tasks are made. Making one touches no server.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual std::vector<Stream> streams() const = 0;
  // The same, for a source that has more fields for bolts that ask for them.
  [[nodiscard]] virtual std::vector<Stream> streams_for(const Reads& /*wanted*/) const { return streams(); }
  [[nodiscard]] virtual Address address() const = 0;
  [[nodiscard]] virtual int default_parallelism() const { return 1; }
  // The same with `parse`, which runs on each task's own thread.
  [[nodiscard]] virtual int default_parsing_parallelism() const { return default_parallelism(); }
  // Before any task is made: what each will have, and what is read of its tuples.
  virtual void prepare(const TaskInfo& /*each_task*/, const Reads& /*wanted*/) {}
  [[nodiscard]] virtual std::unique_ptr<Spout> make_task() = 0;

  // Tries each address and permission, and changes nothing.
  virtual void check() = 0;
  // For the splits that it can tell, whether or not they have a position yet. Tasks may be running.
  [[nodiscard]] virtual std::map<std::string, Lag> lag(const Positions& /*positions*/) { return {}; }
  // The same, which a source with very many splits can tell without a copy of them all.
  [[nodiscard]] virtual std::map<std::string, Lag> lag_along(const PositionWalk& walk) {
    return lag(positions_in(walk));
  }
  // The position that a user's `outfall seek SPLIT --to WHERE` means.
  [[nodiscard]] virtual Position locate(std::string_view split, const Position& current,
                                        std::string_view where) = 0;
  // For `outfall retry`: adds what it can tell of the record, with any text in `arena`. A Failure leaves the
  // record among the dead letters.
  virtual void recall(RejectedRecord& /*record*/, Block& /*arena*/) {}
  // For --dry-run, before any task is made: from now on it only reads, and joins, claims and moves nothing.
  virtual void only_look() {}
};

}  // namespace outfall
