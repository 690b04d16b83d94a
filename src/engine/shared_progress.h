#pragma once

#include <mutex>

#include "engine/engine.h"

namespace outfall {

// The process's Progress, shared by its threads.
class SharedProgress {
 public:
  template <class Change>
  void change(Change&& change) {
    const std::lock_guard lock(mutex_);
    change(progress_);
  }
  [[nodiscard]] Progress get() const {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

 private:
  mutable std::mutex mutex_;
  Progress progress_;
};

}  // namespace outfall
