#include "base/command.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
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

bool hand_over(int ours, int theirs) {
  return (ours == theirs ? fcntl(ours, F_SETFD, 0) : dup2(ours, theirs)) >= 0;
}

// What posix_spawn does, which before glibc 2.29 can neither change directory nor keep a descriptor's number.
class Launch {
 public:
  Launch(const Program& program, const Process::Files& files)
      : program_(program),
        files_(files),
        environment_(environment_of(program)),
        argv_(pointers_to(program.argv)),
        envp_(pointers_to(environment_)) {}

  pid_t start() {
    // No handler of ours may run in the child.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t id = vfork();
    if (id == 0) become_program();
    if (id < 0) error_ = errno;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error_ == 0) return id;
    if (id > 0) waitpid(id, nullptr, 0);
    fail(Error::Kind::failed, "could not start ({})", system_message(error_));
  }

 private:
  // Runs in our memory while this thread waits, so it makes only system calls.
  [[noreturn]] void become_program() {
    // It gets none of our blocked or ignored signals.
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    const int input = files_.input < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : files_.input;
    if (input >= 0 && setpgid(0, 0) == 0 && hand_over(input, STDIN_FILENO) &&
        hand_over(files_.output, STDOUT_FILENO) && hand_over(files_.error, STDERR_FILENO) &&
        (files_.other < 0 || hand_over(files_.other, files_.other)) &&
        (program_.directory.empty() || chdir(program_.directory.c_str()) == 0) &&
        sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
      execvpe(argv_.front(), argv_.data(), envp_.data());
    }
    error_ = errno;
    _exit(EXIT_FAILURE);
  }

  const Program& program_;
  const Process::Files& files_;
  const std::vector<std::string> environment_;
  const std::vector<char*> argv_;
  const std::vector<char*> envp_;
  volatile int error_ = 0;  // The child sets it.
};

}  // namespace

Process::Process(const Program& program, const Files& files) : id_(Launch(program, files).start()) {}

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
