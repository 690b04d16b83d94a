#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "outfall/components.h"

namespace outfall {

// A tuple that a rich bolt has emitted, with its own copy of everything.
struct Emission {
  std::size_t stream = 0;
  int task = -1;
  std::vector<Value> values;
  std::unique_ptr<char[]> text;
  std::shared_ptr<const Block> anchor_block;
  const Origin* origin = nullptr;

  Emission(std::size_t stream, int task, std::span<const Value> originals);
};

struct TupleRef::Try {
  enum class State { open, acked, failed };
  // Tries that share an emit stand or fall together.
  struct Group {
    std::vector<std::shared_ptr<Try>> tries;
    std::size_t open = 0;
    std::vector<Emission> emissions;
  };

  std::shared_ptr<const Block> block;
  std::size_t row = 0;
  int failures = 0;  // Of the tries before.
  Clock::time_point deadline;
  State state = State::open;
  std::shared_ptr<Group> group;  // Null once it is settled, and while nothing is anchored to it.
};

// Keeps a rich bolt's emits back until their anchors are acked. Used under the task's lock.
class Verdicts {
 public:
  using Try = TupleRef::Try;
  using TryPtr = std::shared_ptr<Try>;
  struct Failed {
    TryPtr attempt;
    std::string reason;  // Empty if it only shared an emit with one that failed.
  };
  // What the task has to act on.
  struct Outcome {
    std::vector<Emission> emissions;
    std::vector<Failed> failed;
  };

  ~Verdicts();

  void open(const TryPtr& attempt);
  // With no anchors, it goes at once.
  void emit(std::span<const TryPtr> anchors, Emission emission);
  void ack(const TryPtr& attempt);
  void fail(const TryPtr& attempt, std::string_view reason);
  // Fails those that are overdue, and returns the next deadline.
  Clock::time_point expire(Clock::time_point now, std::string_view reason);

  [[nodiscard]] std::size_t open_count() const { return open_; }
  [[nodiscard]] bool has_outcome() const { return !outcome_.emissions.empty() || !outcome_.failed.empty(); }
  [[nodiscard]] Outcome take_outcome() { return std::exchange(outcome_, {}); }

 private:
  std::deque<TryPtr> by_deadline_;
  std::size_t open_ = 0;
  Outcome outcome_;
};

}  // namespace outfall
