#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace outfall {

enum class Doing : std::uint8_t {
  idle,
  working,
  parsing,
  waiting,  // For a server, a child process or the component's own threads.
  held_up,  // By a later component, which has no room or is running on this thread.
  // These two are done by a sink's own threads, beside its tasks.
  compressing,
  writing,
};
inline constexpr std::size_t kinds_of_doing = 7;

// How many of a component's threads are doing what, right now. Whoever wants to know where time goes takes
// samples, so the threads themselves read no clock, and one that is stuck shows at once.
class Activity {
 public:
  // What this thread does until the scope ends. It suspends the enclosing scope, which counts as held up if
  // it is another component's.
  class Scope {
   public:
    // With a null `activity`, nothing is counted.
    Scope(Activity* activity, Doing doing);
    // For the component of the enclosing scope, if there is one.
    explicit Scope(Doing doing) : Scope(current(), doing) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    void become(Doing doing);

   private:
    friend class Activity;
    Activity* activity_;
    Doing doing_ = Doing::idle;
    Scope* outer_;
    Doing suspended_ = Doing::idle;
  };

  // That of this thread's innermost scope, or null.
  [[nodiscard]] static Activity* current();
  [[nodiscard]] static Doing current_doing();
  // Counts, for the current activity, something that failed and is tried again.
  static void note_retry();

  // For a task that does something without a thread. Idle ones are not counted.
  void add(Doing doing, int tasks) {
    if (doing != Doing::idle) counts_[std::size_t(doing)].fetch_add(tasks, std::memory_order_relaxed);
  }
  [[nodiscard]] int count(Doing doing) const { return counts_[std::size_t(doing)]; }
  [[nodiscard]] std::uint64_t retries() const { return retries_; }

 private:
  alignas(64) std::array<std::atomic<int>, kinds_of_doing> counts_{};
  std::atomic<std::uint64_t> retries_ = 0;
};

}  // namespace outfall
