#include "cli/execute.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "cli/output.h"
#include "cli/progress.h"
#include "config/topology_file.h"
#include "engine/engine.h"
#include "monitor/monitor.h"
#include "outfall/log.h"

namespace outfall::cli {
namespace {

using namespace std::chrono_literals;

Duration since(Clock::time_point start) { return std::chrono::duration_cast<Duration>(Clock::now() - start); }

// Threads inherit the mask, so these signals then reach only the one that waits for them.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// A thread that turns signals into Engine::stop, and draws the progress bar between them.
class Attendant {
 public:
  Attendant(Engine& engine, const sigset_t& signals, Clock::time_point start)
      : engine_(engine), signals_(signals), start_(start), thread_([this] { attend(); }) {}

  ~Attendant() {
    finished_ = true;
    pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
    if (drawn_) std::fputs("\r\033[K", stderr);
  }

  [[nodiscard]] bool was_signalled() const { return signalled_; }

 private:
  void attend() {
    const timespec redraw{.tv_nsec = 200'000'000};
    const bool terminal = isatty(STDERR_FILENO) != 0 && !log::uses_json();
    for (;;) {
      const bool signalled = sigtimedwait(&signals_, nullptr, terminal ? &redraw : nullptr) > 0;
      if (finished_) return;
      if (signalled) stop();
      if (terminal) draw();
    }
  }

  void stop() {
    if (!stopped_at_) {
      stopped_at_ = Clock::now();
      signalled_ = true;
      log::info("stopping: committing what was read; a second signal exits at once");
      engine_.stop();
    } else if (since(*stopped_at_) > 100ms) {  // Wrappers such as timeout and sudo deliver one signal twice.
      log::warn("exiting at once; the next run lands what was not committed");
      std::_Exit(static_cast<int>(Exit::failed));
    }
  }

  void draw() {
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const std::string line =
        progress_line(engine_.progress(), since(start_), size.ws_col > 0 ? size.ws_col : 80);
    std::fputs(("\r" + line + "\033[K").c_str(), stderr);
    drawn_ = true;
  }

  Engine& engine_;
  sigset_t signals_;
  Clock::time_point start_;
  std::optional<Clock::time_point> stopped_at_;
  bool drawn_ = false;
  std::atomic<bool> signalled_ = false;
  std::atomic<bool> finished_ = false;
  std::thread thread_;
};

}  // namespace

Exit execute(Topology topology, const Arguments& arguments, const Registry& registry, bool shared_ledger,
             const Variation& variation, bool* signalled) {
  const sigset_t signals = block_stop_signals();
  const Clock::time_point start = Clock::now();
  const std::string rejected = rejected_url(topology.state);
  Engine engine(std::move(topology), registry,
                {.drain = arguments[drain_flag].flag(),
                 .fresh = arguments[fresh_flag].flag(),
                 .shared_ledger = shared_ledger},
                variation);
  const Monitor monitor(engine);
  {
    const Attendant attendant(engine, signals, start);
    engine.run();
    if (signalled != nullptr) *signalled = attendant.was_signalled();
  }
  const Progress progress = engine.progress();
  for (const std::string& line : summary_lines(progress, since(start), rejected)) tell(line);
  if (progress.failures > 0) return Exit::failed;
  return progress.rejected > 0 ? Exit::rejected : Exit::done;
}

}  // namespace outfall::cli
