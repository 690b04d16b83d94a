#include "connectors/shell/piped_process.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "base/activity.h"
#include "base/fail.h"
#include "base/host.h"

namespace outfall::shell {
namespace {

// Closes the descriptor at the end of its stream.
std::string_view read_some(Descriptor& from, const pollfd& polled, Buffer& into) {
  constexpr std::size_t piece = 64 << 10;
  if (polled.revents == 0) return {};
  char* room = into.room(piece);
  const ssize_t size = read(from.get(), room, piece);
  if (size > 0) return {room, static_cast<std::size_t>(size)};
  if (size == 0 || errno != EINTR) from = Descriptor();
  return {};
}

}  // namespace

PipedProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail(Error::Kind::failed, "could not start ({})", system_message(errno));
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
}

PipedProcess::PipedProcess(const Program& program)
    : process_(program, {in_.read.get(), out_.write.get(), err_.write.get(), lifeline_.read.get()}) {
  out_.write = Descriptor();
  err_.write = Descriptor();
  fcntl(in_.write.get(), F_SETFL, O_NONBLOCK);
  // Once our end of the lifeline closes, for whatever reason, the kernel signals the group. Unlike a
  // parent-death signal, this reaches a program behind a wrapper script.
  fcntl(lifeline_.read.get(), F_SETOWN, -process_.id());
  fcntl(lifeline_.read.get(), F_SETSIG, SIGKILL);
  fcntl(lifeline_.read.get(), F_SETFL, O_ASYNC);
}

// While the other end is still open here, in case the process has gone and left others behind.
PipedProcess::~PipedProcess() { lifeline_.write = Descriptor(); }

void PipedProcess::close_input() {
  in_.write = Descriptor();
  unsent_.clear();
  sent_ = 0;
}

void PipedProcess::write_some() {
  if (unsent_.empty()) return;
  sent_ += std::max<ssize_t>(::write(in_.write.get(), unsent_.data() + sent_, unsent_.size() - sent_), 0);
  if (2 * sent_ >= unsent_.size()) unsent_.erase(0, std::exchange(sent_, 0));
}

PipedProcess::Output PipedProcess::exchange(Clock::time_point until, int wake) {
  write_some();
  std::array<pollfd, 4> polled{{{out_.read.get(), POLLIN},
                                {err_.read.get(), POLLIN},
                                {unsent_.empty() ? -1 : in_.write.get(), POLLOUT},
                                {wake, POLLIN}}};
  const Duration time = std::max(std::chrono::ceil<Duration>(until - Clock::now()), Duration::zero());
  const Activity::Scope scope(Doing::waiting);
  poll(polled.data(), polled.size(), static_cast<int>(time.count()));
  return {read_some(out_.read, polled[0], out_bytes_), read_some(err_.read, polled[1], err_bytes_)};
}

}  // namespace outfall::shell
