#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "connectors/shell/piped_process.h"
#include "connectors/shell/protocol.h"
#include "connectors/shell/shell_options.h"
#include "connectors/shell/storm_view.h"

namespace outfall::shell {

inline constexpr auto never = Clock::time_point::max();

// One life of a task's program. It is sent the handshake, and its logs and its questions for task ids are
// dealt with here. For one thread.
class Child {
 public:
  // An Error if the program cannot be run at all.
  Child(const ShellOptions& options, const StormView& view, std::string_view component);

  void send(std::string_view messages) { pipes_->write(messages); }
  // Waits a little for it to say something: at most until that time, or until `wake` can be read. `asked` is
  // since when it owes an answer. A Fault if it has gone, or is overdue.
  void wait(Clock::time_point asked, Clock::time_point until = never, int wake = -1);
  // The next message that has arrived. The first is its pid. A Fault for rubbish.
  [[nodiscard]] std::optional<Message> take();

  // It has answered more than the handshake, and so is past its own preparations.
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool exited_well() const { return pipes_->process().succeeded(); }
  // One line with its name, the fault, and the last things that it said.
  [[nodiscard]] std::string describe(const Fault& fault);
  // Closes its input, and gives it a moment to exit by itself.
  void dismiss();

 private:
  // The pidDir, which is of no use to us.
  struct Scratch {
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    std::string path;
  };

  void note_stderr(std::string_view bytes);

  const StormView& view_;
  const Duration timeout_;
  const std::string name_;
  const std::string command_;
  std::optional<Scratch> scratch_;
  std::unique_ptr<PipedProcess> pipes_;
  MessageReader reader_;
  Clock::time_point heard_;
  bool greeted_ = false;
  bool started_ = false;
  std::string last_error_;
  std::string stderr_line_;
  std::deque<std::string> stderr_tail_;
};

// Decides whether a task's program gets another life.
class Restarts {
 public:
  // The most lives in a row that may end before they have started.
  static constexpr int tries = 5;

  // `limit` is the most lives in a row that may end with no progress.
  explicit Restarts(int limit) : limit_(limit) {}

  void progressed() { deaths_ = 0; }
  // Logs the death, and returns the pause before the next life. An Error if there is to be none.
  [[nodiscard]] Duration after(std::string_view death, bool started);

 private:
  int limit_;
  int deaths_ = 0;
  int false_starts_ = 0;
};

}  // namespace outfall::shell
