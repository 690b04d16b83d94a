#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace outfall {

// A program from our PATH, run with no shell.
struct Program {
  std::vector<std::string> argv;
  std::string directory;                   // Empty for the current one.
  std::map<std::string, std::string> env;  // Over our own environment.
};

// A started program, in a process group of its own so that Ctrl-C lets it finish.
class Process {
 public:
  // The descriptors that it gets. A negative one stands for none.
  struct Files {
    int input = -1;
    int output = STDERR_FILENO;
    int error = STDERR_FILENO;
    int other = -1;  // Keeps its number.
  };

  // An Error if it cannot start, such as "could not start (Permission denied)".
  Process(const Program& program, const Files& files);
  // Kills its group if it is still running, and reaps it.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  // How it ended, such as "exited with status 2", or nothing if it runs on for that long.
  const std::optional<std::string>& wait(std::chrono::milliseconds time_limit);
  [[nodiscard]] bool succeeded() const { return ending_ && status_ == 0; }

 private:
  pid_t id_ = 0;
  int status_ = 0;
  std::optional<std::string> ending_;
};

// Runs a program with no input, and with its output on our standard error.
// Returns how it failed, such as "exited with status 2", or nothing if it succeeded.
[[nodiscard]] std::string run_command(const std::vector<std::string>& argv,
                                      std::chrono::milliseconds time_limit);

}  // namespace outfall
