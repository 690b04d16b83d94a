#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "outfall/tuple.h"

namespace outfall {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

// Where a component reads or writes, as the text of some of its options. It is stored in the ledger, so
// that `status` and recovery can reach the place without the topology: it holds no secrets.
struct Address {
  std::string type;
  std::map<std::string, std::string> options;

  bool operator==(const Address&) const = default;
};

struct TaskInfo {
  std::string component;
  int index = 0;
  int count = 1;           // Tasks of this component in this process.
  std::size_t memory = 0;  // This task's share of the budget, for its own buffers.
  Duration commit_every{};
  int retries = 0;              // Of a failed tuple, before it is rejected.
  Duration message_timeout{};   // A tuple with no verdict after this long has failed.
  Duration tick{};              // For a bolt: the time between ticks; zero for none.
  std::size_t max_pending = 0;  // For a spout: the most ids that may wait for their ack.
};

// Which task of a bolt gets a tuple.
enum class Grouping {
  shuffle,           // Any.
  fields,            // The same task for the same values.
  global,            // The first.
  all,               // Every one.
  direct,            // The one that the sender names.
  local_or_shuffle,  // As shuffle, since all of a topology's tasks run in each worker.
  partial_key,       // The less used of two that follow from the values.
  custom,
};

// Adds the indexes, below `tasks`, of the tasks that get the tuple. Each sender has its own copy.
using CustomGrouping = std::function<void(const Tuple& tuple, int tasks, std::vector<int>& chosen)>;

struct Input {
  std::string from;
  std::string stream = "default";
  Grouping grouping = Grouping::shuffle;
  std::vector<std::string> fields;
  CustomGrouping custom;
};

// One component of the running topology.
struct ComponentInfo {
  std::string name;
  int tasks = 0;
  std::vector<Stream> streams;
  std::vector<Input> inputs;
};

struct Setting;

// What the engine offers every task. It outlives the task, and is for use within the task's own calls.
class TaskContext {
 public:
  virtual ~TaskContext() = default;

  [[nodiscard]] virtual const TaskInfo& info() const = 0;
  // The block to add the next tuple to, for the component's n-th stream. Ask again for each tuple: a
  // full block is sent on here, which may wait for room downstream.
  virtual Block& output(std::size_t stream = 0) = 0;
  // The topology's `config`, overridden by the component's own.
  [[nodiscard]] virtual const Setting& config() const = 0;
  [[nodiscard]] virtual const std::vector<ComponentInfo>& components() const = 0;
  // The id of the batch that the task is in. Ids rise, across restarts too; one is used again only if its
  // batch was never committed, and then may get other records.
  [[nodiscard]] virtual std::uint64_t batch() const = 0;
  // Sends a tuple, with its source record, to the dead letters, in the same commit as its neighbours.
  virtual void reject(const Tuple& tuple, std::string_view reason) = 0;
  // Logs it under the component's name, and keeps it for `outfall status`.
  virtual void report_error(std::string_view message) = 0;
  // Adds to a figure in the closing summary, such as "tombstones skipped", once the batch is committed.
  // Records whose figure ends in " skipped" do not count as landed.
  virtual void count(std::string_view what, std::uint64_t amount) = 0;
  // Ends the batch within `delay`, ahead of the schedule.
  virtual void request_commit(Duration delay = {}) = 0;
};

// Marks a scope in which a bolt waits for the network or a disk, so that another thread takes its core.
class Blocking {
 public:
  Blocking();
  ~Blocking();
  Blocking(const Blocking&) = delete;
  Blocking& operator=(const Blocking&) = delete;
};

}  // namespace outfall
