#include "storm/shell_spout.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/descriptor.h"
#include "base/fail.h"
#include "outfall/log.h"
#include "storm/notices.h"

namespace outfall::storm {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;

// Storm's multilang protocol. It takes the standard input and output for itself, since a stray word is fatal.
class Wire {
 public:
  Wire() : in_(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), out_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }

  // Null once Storm has gone.
  Json receive() {
    std::size_t end = 0;
    while ((end = unread_.find(ending)) == std::string::npos) {
      std::array<char, 4096> piece;
      const ssize_t size = TEMP_FAILURE_RETRY(read(in_.get(), piece.data(), piece.size()));
      if (size <= 0) return {};
      unread_.append(piece.data(), size);
    }
    Json message = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + ending.size());
    return message;
  }

  // A failure shows in the next `receive`.
  void send(const Json& message) {
    dprintf(out_.get(), "%s%s", message.dump(-1, ' ', false, Json::error_handler_t::replace).c_str(),
            ending.data());
  }

 private:
  static constexpr std::string_view ending = "\nend\n";

  Descriptor in_;
  Descriptor out_;
  std::string unread_;
};

class ShellSpout {
 public:
  explicit ShellSpout(const Work& work) : work_(work) {
    sigemptyset(&stop_signals_);
    sigaddset(&stop_signals_, SIGTERM);
    sigaddset(&stop_signals_, SIGINT);
    const Json setup = wire_.receive();
    if (setup.is_null())
      fail(Error::Kind::usage, "this command is for Storm to run; see 'outfall submit --help'");
    seat_ = fmt::format("{}-{}", setup.at("conf").at("storm.id").get<std::string>(),
                        setup.at("context").at("componentid").get<std::string>());
    // The supervisor ends the processes that are named there.
    std::ofstream(fmt::format("{}/{}", setup.at("pidDir").get<std::string>(), getpid())).close();
    wire_.send({{"pid", getpid()}});
  }

  void serve() {
    for (Json message; !(message = wire_.receive()).is_null();) {
      const std::string command = message.at("command");
      if (command == "activate") start();
      if (!(command == "deactivate" ? stop() : look())) return;
      wire_.send({{"command", "sync"}});
    }
    // The JVM has died, and its supervisor may have too.
    constexpr unsigned seconds_to_commit = 60;
    alarm(seconds_to_commit);
    if (!running_.valid()) return;
    kill(getpid(), SIGTERM);
    running_.wait();
  }

 private:
  void start() {
    if (ended_ || running_.valid()) return;
    pthread_sigmask(SIG_BLOCK, &stop_signals_, nullptr);
    running_ = std::async(std::launch::async, [this] {
      try {
        return work_(seat_);
      } catch (const std::exception& error) {
        return Outcome{.error = error.what()};
      }
    });
  }

  // This and `stop` are false if the process should exit. Storm asks again at once, so it takes its time.
  bool look() {
    constexpr auto pause = 250ms;
    if (!running_.valid()) {
      std::this_thread::sleep_for(pause);
      return true;
    }
    return running_.wait_for(pause) != std::future_status::ready || (collect() && ended_);
  }

  bool stop() {
    if (running_.valid()) {
      kill(getpid(), SIGTERM);
      while (running_.wait_for(1s) != std::future_status::ready) emit(nudge_stream);
      if (!collect()) return false;
    }
    report(stopped_notice);
    return true;
  }

  // False if the run has failed.
  bool collect() {
    const Outcome outcome = running_.get();
    const timespec no_wait{};
    sigtimedwait(&stop_signals_, nullptr, &no_wait);  // One that came too late for the run.
    pthread_sigmask(SIG_UNBLOCK, &stop_signals_, nullptr);
    ended_ = outcome.ended;
    emit(ended_ ? ended_stream : nudge_stream);
    if (!outcome.error.empty()) report(outcome.error);
    return ended_ || outcome.error.empty();
  }

  void emit(const char* stream) {
    wire_.send({{"command", "emit"}, {"stream", stream}, {"tuple", Json::array()}});
    wire_.receive();  // The tasks that got it.
  }

  void report(std::string_view text) { wire_.send({{"command", "error"}, {"msg", log::redact(text)}}); }

  const Work& work_;
  Wire wire_;
  sigset_t stop_signals_{};
  std::string seat_;
  std::future<Outcome> running_;
  bool ended_ = false;
};

}  // namespace

void serve_storm(const Work& work) { ShellSpout(work).serve(); }

}  // namespace outfall::storm
