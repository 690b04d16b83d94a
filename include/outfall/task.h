#pragma once

#include <chrono>
#include <cstdint>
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
};

// What the engine offers every task. It outlives the task, and is for use within the task's own calls.
class TaskContext {
 public:
  virtual ~TaskContext() = default;

  [[nodiscard]] virtual const TaskInfo& info() const = 0;
  // The block to add the next tuple to, for the component's n-th stream. Ask again for each tuple: a
  // full block is sent on here, which may wait for room downstream.
  virtual Block& output(std::size_t stream = 0) = 0;
  // Sends a record to the dead letters, in the same commit as its neighbours.
  virtual void reject(const Origin* origin, std::string_view reason) = 0;
  // Adds to a figure in the closing summary, such as "tombstones skipped", once the batch is committed.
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
