#include "base/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/fail.h"
#include "base/host.h"
#include "base/times.h"

namespace outfall {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(),
                         [](const std::string& s) { return const_cast<char*>(s.c_str()); });
  return pointers;
}

std::vector<std::string> environment_of(const Program& program) {
  std::vector<std::string> entries;
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string entry = *ours;
    if (!program.env.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  for (const auto& [name, value] : program.env) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

Process::Process(const Program& program, const Files& files) {
  const std::vector<std::string> environment = environment_of(program);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  files.input < 0 ? posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
                  : posix_spawn_file_actions_adddup2(&actions, files.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, files.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, files.error, STDERR_FILENO);
  if (files.other >= 0) posix_spawn_file_actions_adddup2(&actions, files.other, files.other);
  if (!program.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, program.directory.c_str());

  // It gets none of our blocked or ignored signals.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawnp(&id_, program.argv.front().c_str(), &actions, &attributes,
                                 pointers_to(program.argv).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(Error::Kind::failed, "could not start ({})", system_message(error));
}

Process::~Process() {
  if (ending_) return;
  kill(-id_, SIGKILL);
  waitpid(id_, &status_, 0);
}

const std::optional<std::string>& Process::wait(std::chrono::milliseconds time_limit) {
  using namespace std::chrono_literals;
  if (ending_) return ending_;
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  for (auto pause = 1ms; waitpid(id_, &status_, WNOHANG) == 0; pause = std::min(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() >= deadline) return ending_;
    std::this_thread::sleep_for(pause);
  }
  ending_ = WIFSIGNALED(status_) ? fmt::format("was killed by signal {}", WTERMSIG(status_))
                                 : fmt::format("exited with status {}", WEXITSTATUS(status_));
  return ending_;
}

std::string run_command(const std::vector<std::string>& argv, std::chrono::milliseconds time_limit) try {
  Process process({argv}, {});
  const std::optional<std::string>& ending = process.wait(time_limit);
  if (!ending) return fmt::format("did not end within {}", show_duration(time_limit));
  return process.succeeded() ? "" : *ending;
} catch (const Error& error) {
  return error.what();
}

}  // namespace outfall
