#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "outfall/task.h"

namespace outfall {

class Destination;
class RunScope;
class Target;
struct Output;
struct Passage;

// The end of a batch, which is the unit of commit.
struct Boundary {
  enum class Cause {
    requested,  // A task asked for it.
    scheduled,  // `commit_every` has passed.
    last,       // The run is ending.
  };
  std::uint64_t batch = 0;  // As `TaskContext::batch`.
  Cause cause = Cause::scheduled;
};

class BoltContext : public TaskContext {
 public:
  // Adds a tuple of nulls that stems from `anchor`, a tuple of the block being executed. Its values may
  // point into that block.
  virtual Value* emit(const Tuple& anchor, std::size_t stream = 0) = 0;
  // Has `wake` called soon. Alone here, it is safe on any thread, until the bolt is destroyed.
  virtual void wake_soon() = 0;
  // Has `wake` called at about that time, unless an earlier call is due.
  virtual void wake_at(Clock::time_point time) = 0;

  // What this task last saved in a batch that was committed, if anything.
  [[nodiscard]] virtual std::optional<std::string> saved_state() = 0;
  // From `finish_batch`: commits the state together with the batch.
  virtual void save_state(std::string state) = 0;

  // For sinks: the run that their staged output belongs to.
  virtual RunScope& run() = 0;
  // For sinks, from `finish_batch`: `make_durable` is called on another thread while the next batch flows.
  // It returns once the batch's output would survive a power cut, or throws.
  virtual void stage(std::function<std::vector<Output>()> make_durable) = 0;
  // For sinks whose destination completes partitions, from `finish_batch`: commits it with the batch.
  virtual void note_passage(Passage passage) = 0;
  // The latest end among the partitions that this sink has completed, on any worker.
  [[nodiscard]] virtual std::int64_t completed_until_ms() = 0;
};

// One task of a bolt, taking whole blocks. Calls never overlap, but may come on different threads. After
// any exception the task is destroyed, and a fresh one gets all that was not committed.
class BlockBolt {
 public:
  virtual ~BlockBolt() = default;
  virtual void execute(const Block& input) = 0;
  virtual void wake() {}
  // While either says no, the task waits, and asks again after each `wake`.
  [[nodiscard]] virtual bool ready_for_input() { return true; }
  [[nodiscard]] virtual bool ready_to_finish() { return true; }
  // All of the batch has arrived, and nothing of the next. What it emits belongs to the batch.
  virtual void finish_batch(const Boundary& /*boundary*/) {}
};

// Given whole lines that start with a row, and the place of the first line break: the place of the break that
// ends the row, or the text's size. If `more_to_come`, it may be `npos`, to be asked again with more lines.
using RowEnd = std::function<std::size_t(std::string_view text, std::size_t line_end, bool more_to_come)>;
// For the file with this `Split::head`. The result is empty if each line is a row.
using RowsOfFile = std::function<RowEnd(const std::shared_ptr<const std::string>& head)>;

// What a bolt reads of its input. A field that nothing reads may be left null, and a record that names its
// own fields, as JSON does, is given those that are asked for.
struct Reads {
  std::set<std::string, std::less<>> fields;
  bool all = false;
  bool passes_on = false;  // Its tuples are its input's, so what later bolts read counts too.
  RowsOfFile rows;         // Set by a parser of tables, whose files have headers.
};

// A bolt component: checked options, from which tasks are made. Making one touches no server.
class Operator {
 public:
  virtual ~Operator() = default;

  // By default, everything.
  [[nodiscard]] virtual Reads reads() const { return {.all = true}; }
  // Its own streams, given what the bolts after it read. A usage Error if it cannot work on these inputs.
  [[nodiscard]] virtual std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                                    const Reads& wanted) const = 0;
  // Whether it acts on the ids of batches, which are then committed even when empty, and have a time limit.
  [[nodiscard]] virtual bool follows_batches() const { return false; }
  // Whether it makes at most one tuple of each, and remembers nothing. Then `outfall retry` may send a record
  // through it a second time.
  [[nodiscard]] virtual bool is_one_to_one() const { return false; }
  // Empty: as many tasks as its first input has, so that each is chained to one of those.
  [[nodiscard]] virtual std::optional<int> default_parallelism() const { return {}; }
  // The longest time between commits that suits it, for a topology that gives no `commit_every`.
  [[nodiscard]] virtual std::optional<Duration> commit_interval() const { return {}; }
  // For a bolt that only adds its input up: one that does so ahead of the grouping, on each sender's thread.
  // Its one stream has the fields that this bolt reads, and takes the place of the sender's.
  [[nodiscard]] virtual std::shared_ptr<Operator> combiner() const { return {}; }
  // For a sink: whether it adds its input to totals, so that sums may reach it in any number of parts.
  [[nodiscard]] virtual bool keeps_totals() const { return false; }
  // Whether its tasks call `save_state`.
  [[nodiscard]] virtual bool saves_state() const { return false; }
  // Tries each server in which it looks things up. Each start calls it.
  virtual void check_lookups() {}
  // Not null for a committing sink.
  [[nodiscard]] virtual Destination* destination() { return nullptr; }
  // Not null for a sink that writes in transactions. It has one task, and all that it emits is for its
  // target.
  [[nodiscard]] virtual Target* target() { return nullptr; }
  // Whether each commit ends its files, so that frequent commits would make small ones.
  [[nodiscard]] virtual bool commits_end_files() const { return false; }
  [[nodiscard]] virtual std::unique_ptr<BlockBolt> make_task(BoltContext& context) = 0;
};

}  // namespace outfall
