#pragma once

#include <functional>
#include <future>
#include <optional>
#include <stop_token>

#include "base/pool.h"
#include "outfall/error.h"
#include "outfall/task.h"

namespace outfall::files {

// Does one piece of work at a time for a spout task. A remote store may keep it waiting, so there it runs on
// a thread of its own, and the task stays free to end a batch or to stop.
class Errand {
 public:
  using Sequel = std::function<void(const std::optional<Error>&)>;

  explicit Errand(bool remote) : remote_(remote) {}
  ~Errand() { cancel(); }

  [[nodiscard]] bool pending() const { return sequel_ != nullptr; }
  // Work that cannot wait for the store is done before this returns.
  void start(std::function<void()> work, Sequel sequel, bool may_wait = true);
  // Once the work has ended, calls the sequel with its Error, if any. False if `patience` ran out first.
  bool finish(Duration patience);
  // The work is not running on return, and the sequel is never called.
  void cancel();

 private:
  const bool remote_;
  std::stop_source stop_;
  std::future<std::optional<Error>> outcome_;
  Sequel sequel_;
  Pool thread_{1};
};

}  // namespace outfall::files
