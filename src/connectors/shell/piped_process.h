#pragma once

#include <string>
#include <string_view>

#include "base/command.h"
#include "base/descriptor.h"
#include "outfall/task.h"

namespace outfall::shell {

// A process and its three standard streams, none of which ever blocks us. Its whole process group is killed
// when this is destroyed, and when we are killed.
class PipedProcess {
 public:
  struct Output {
    std::string_view out;
    std::string_view err;
  };

  explicit PipedProcess(const Program& program);
  ~PipedProcess();

  [[nodiscard]] Process& process() { return process_; }
  [[nodiscard]] bool closed_output() const { return !out_.read; }

  // Is written during the next calls of `exchange`.
  void write(std::string_view bytes) { unsent_.append(bytes); }
  void close_input();
  // Writes and reads what it can, waiting for that or for the descriptor `wake` until the time given. What
  // it returns lasts until the next call.
  Output exchange(Clock::time_point until, int wake = -1);

 private:
  struct Pipe {
    Pipe();
    Descriptor read;
    Descriptor write;
  };

  void write_some();

  Pipe in_;  // We keep its reading end too, so that a write never raises SIGPIPE.
  Pipe out_;
  Pipe err_;
  Pipe lifeline_;
  Process process_;
  std::string unsent_;
  std::size_t sent_ = 0;
  Buffer out_bytes_;
  Buffer err_bytes_;
};

}  // namespace outfall::shell
