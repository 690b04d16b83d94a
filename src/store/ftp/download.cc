#include "store/ftp/download.h"

#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"
#include "store/interruptible.h"

namespace outfall::ftp {
namespace {

constexpr std::size_t tail_size = 4 << 10;

}  // namespace

Download::Download(std::shared_ptr<Connections> connections, std::string path, std::uint64_t offset)
    : connections_(std::move(connections)),
      path_(std::move(path)),
      connection_(connections_->start({.verb = "read", .path = path_, .offset = offset})),
      offset_(offset) {}

std::size_t Download::read(char* into, std::size_t size) {
  if (piece_.empty() && !ended_) receive();
  const std::size_t count = piece_.copy(into, size);
  piece_.remove_prefix(count);
  return count;
}

void Download::receive() {
  try {
    piece_ = connection_->read();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::unavailable || Interruptible::interrupted()) throw;
    log::info(fmt::format("{}; going on from byte {}", error.what(), show_count(offset_)));
    resume();
  }
  offset_ += piece_.size();
  tail_ += piece_.substr(piece_.size() - std::min(piece_.size(), tail_size));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_size));
  ended_ = piece_.empty();
  if (ended_) connection_.reset();
}

// The new transfer starts a little early, so that its first bytes show whether this is the same file.
void Download::resume() {
  try {
    connection_ = connections_->start({.verb = "read", .path = path_, .offset = offset_ - tail_.size()});
  } catch (const Refusal& refusal) {
    fail(Error::Kind::not_found, "{}", refusal.what());
  }
  for (std::string_view expected = tail_; !expected.empty();) {
    piece_ = connection_->read();
    const std::size_t size = std::min(piece_.size(), expected.size());
    if (size == 0 || !piece_.starts_with(expected.substr(0, size))) {
      fail(Error::Kind::not_found, "{} changed while it was read", connections_->server().url(path_));
    }
    piece_.remove_prefix(size);
    expected.remove_prefix(size);
  }
  if (piece_.empty()) piece_ = connection_->read();
}

}  // namespace outfall::ftp
