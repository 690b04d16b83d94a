#include "connectors/shell/child.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "outfall/log.h"

namespace outfall::shell {
namespace {

using namespace std::chrono_literals;
using Command = Message::Command;

constexpr Duration time_to_exit = 1s;

// In Python's tracebacks, it names the exception.
std::string_view last_line(std::string_view text) {
  text = trim(text);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

Child::Scratch::Scratch()
    : path(std::filesystem::absolute(std::filesystem::temp_directory_path() / "outfall-XXXXXX")) {
  if (mkdtemp(path.data()) == nullptr)
    fail(Error::Kind::failed, "could not start (cannot make {}: {})", path, system_message(errno));
}

Child::Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Child::Child(const ShellOptions& options, const StormView& view, std::string_view component)
    : view_(view),
      timeout_(options.timeout),
      name_(fmt::format("'{}' task {}", component, view.task_id())),
      command_(excerpt(log::redact(join(options.program.argv, " ")))) {
  try {
    scratch_.emplace();
    pipes_ = std::make_unique<PipedProcess>(options.program);
  } catch (const Error& error) {
    fail(Error::Kind::failed, "{} ({}) {}; check `command` and `directory`", name_, command_, error.what());
  }
  send(view.handshake(scratch_->path));
}

void Child::wait(Clock::time_point asked, Clock::time_point until, int wake) {
  if (pipes_->closed_output())
    throw Fault(pipes_->process().wait(time_to_exit).value_or("closed its standard output"));
  const Clock::time_point overdue = asked == never ? never : std::max(asked, heard_) + timeout_;
  // Its own children may hold the pipes open after it has gone, so it is looked at now and then.
  const Clock::time_point look = std::min({until, overdue, Clock::now() + 1s});
  const PipedProcess::Output output = pipes_->exchange(look, wake);
  note_stderr(output.err);
  reader_.feed(output.out);
  const Clock::time_point now = Clock::now();
  if (!output.out.empty()) {
    heard_ = now;
  } else if (now >= overdue) {
    throw Fault(fmt::format("did not answer within {}", show_duration(timeout_)));
  } else if (now >= look && pipes_->process().wait(0ms)) {
    // It may have said its last words since the poll.
    const PipedProcess::Output last = pipes_->exchange(now);
    note_stderr(last.err);
    if (last.out.empty()) throw Fault(*pipes_->process().wait(0ms));
    reader_.feed(last.out);
  }
}

std::optional<Message> Child::take() {
  while (std::optional<Message> message = reader_.next()) {
    const Command command = message->command;
    if (command == Command::metrics) continue;
    if (command == Command::log || command == Command::error) {
      const std::string line = fmt::format("{}: {}", name_, trim(message->text));
      if (command == Command::error || message->level > 2) {
        log::warn(line);
      } else if (message->level == 2) {
        log::info(line);
      }
      if (command == Command::log) continue;
      message->text = last_error_ = excerpt(log::redact(last_line(message->text)));
      return message;
    }
    if (std::exchange(greeted_, true) == (command == Command::pid))
      throw Fault(command == Command::pid ? "sent its pid twice"
                                          : "did not answer the handshake with its pid");
    if (command == Command::emit && message->need_task_ids && !message->task) send(view_.task_ids(*message));
    if (command == Command::sync && !std::exchange(started_, true)) scratch_.reset();
    if (command == Command::ack) last_error_.clear();
    return message;
  }
  return {};
}

void Child::note_stderr(std::string_view bytes) {
  constexpr std::size_t longest_line = 16 << 10;
  constexpr std::size_t lines_kept = 4;
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    stderr_line_.append(bytes.substr(0, end));
    if (end == std::string_view::npos && stderr_line_.size() < longest_line) return;
    bytes.remove_prefix(std::min(end, bytes.size() - 1) + 1);
    const std::string line = std::exchange(stderr_line_, {});
    if (trim(line).empty()) continue;
    log::info(fmt::format("{}: {}", name_, line));
    stderr_tail_.push_back(excerpt(log::redact(trim(line))));
    if (stderr_tail_.size() > lines_kept) stderr_tail_.pop_front();
  }
}

std::string Child::describe(const Fault& fault) {
  note_stderr(pipes_->exchange(Clock::now()).err);
  note_stderr("\n");
  std::string text = fmt::format("{} ({}) {}", name_, command_, fault.what());
  if (!last_error_.empty()) text += "; its last error: " + last_error_;
  if (!stderr_tail_.empty())
    text += "; its stderr ends: " + join({stderr_tail_.begin(), stderr_tail_.end()}, " | ");
  return text;
}

// What it says is dropped: libraries complain of the closed input.
void Child::dismiss() {
  pipes_->close_input();
  const Clock::time_point deadline = Clock::now() + time_to_exit;
  while (!pipes_->process().wait(0ms) && Clock::now() < deadline) pipes_->exchange(Clock::now() + 5ms);
}

Duration Restarts::after(std::string_view death, bool started) {
  false_starts_ = started ? 0 : false_starts_ + 1;
  if (false_starts_ >= tries)
    fail(Error::Kind::failed, "{}; it failed to start {} times in a row", death, tries);
  if (++deaths_ >= limit_)
    fail(Error::Kind::failed, "{}; it failed {} times in a row with no progress", death, deaths_);
  const Duration pause = std::min<Duration>(25ms * (1 << std::min(deaths_ - 1, 6)), 1s);
  log::warn(fmt::format("{}; restarting it in {}", death, show_duration(pause)));
  return pause;
}

}  // namespace outfall::shell
