#include "base/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/host.h"
#include "base/times.h"

namespace outfall {
namespace {

// Returns an errno value.
int spawn(const std::vector<std::string>& argv, pid_t& child) {
  std::vector<char*> pointers(argv.size() + 1);
  std::ranges::transform(argv, pointers.begin(),
                         [](const std::string& s) { return const_cast<char*>(s.c_str()); });

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  // It gets none of our blocked or ignored signals, and a group of its own so that Ctrl-C lets it finish.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawnp(&child, pointers[0], &files, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::string run_command(const std::vector<std::string>& argv, std::chrono::milliseconds time_limit) {
  using namespace std::chrono_literals;
  pid_t child = 0;
  if (const int error = spawn(argv, child); error != 0)
    return fmt::format("could not start ({})", system_message(error));

  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  int status = 0;
  for (auto pause = 1ms; waitpid(child, &status, WNOHANG) == 0; pause = std::min(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      return fmt::format("did not end within {}", show_duration(time_limit));
    }
    std::this_thread::sleep_for(pause);
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace outfall
