#pragma once

#include <algorithm>
#include <deque>
#include <mutex>

#include "outfall/bolt.h"

namespace outfall::count {

// Lets a few tasks emit at a time, in the order in which they ask. Hundreds at once would outrun their
// reader, and each would hold a thread while it waited. Safe on any thread.
class Turns {
 public:
  explicit Turns(std::size_t at_once) : at_once_(at_once) {}

  // If false, the task is woken when its turn has come.
  [[nodiscard]] bool take(BoltContext& task) {
    const std::lock_guard lock(mutex_);
    const auto place = static_cast<std::size_t>(std::ranges::find(line_, &task) - line_.begin());
    if (place == line_.size()) line_.push_back(&task);
    return place < at_once_;
  }

  void pass_on(BoltContext& task) {
    const std::lock_guard lock(mutex_);
    std::erase(line_, &task);
    if (line_.size() >= at_once_) line_[at_once_ - 1]->wake_soon();
  }

  // When the tasks are destroyed, which they all are together.
  void clear() {
    const std::lock_guard lock(mutex_);
    line_.clear();
  }

 private:
  const std::size_t at_once_;
  std::mutex mutex_;
  std::deque<BoltContext*> line_;
};

}  // namespace outfall::count
