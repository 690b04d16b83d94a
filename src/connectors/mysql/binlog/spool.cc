#include "connectors/mysql/binlog/spool.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"
#include "base/host.h"

namespace outfall::mysql {
namespace {

using Length = std::uint32_t;

// Large enough for few system calls, and small enough for the processor's cache.
constexpr std::size_t piece_size = 256 << 10;

// Not /tmp, which is often kept in memory.
std::string directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

// `done` is what a system call returned.
void expect(ssize_t done, std::size_t wanted) {
  if (done == static_cast<ssize_t>(wanted)) return;
  const std::string cause = system_message(done < 0 ? errno : ENOSPC);
  fail(Error::Kind::failed, "cannot keep a large transaction in {}: {}; set TMPDIR to a place with room",
       directory(), cause);
}

}  // namespace

void Spool::append(std::string_view event) {
  if (tail_.size() + event.size() > (file_ ? std::min(piece_size, memory_limit_) : memory_limit_))
    move_to_file();
  const Length length = event.size();
  tail_.append({reinterpret_cast<const char*>(&length), sizeof length});
  tail_.append(event);
}

void Spool::move_to_file() {
  if (!file_) {
    std::string path = directory() + "/outfall-binlog-XXXXXX";
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    expect(file_ ? unlink(path.c_str()) : -1, 0);
  }
  expect(pwrite(file_.get(), tail_.data(), tail_.size(), static_cast<off_t>(filed_)), tail_.size());
  filed_ += tail_.size();
  tail_.resize(0);
}

void Spool::truncate(std::uint64_t size) {
  filed_ = std::min(filed_, size);
  tail_.resize(size - filed_);
  if (size > 0) return;
  read_ = window_start_ = 0;
  file_ = Descriptor();
  window_ = {};
  if (tail_.capacity() > 2 * memory_limit_) tail_ = {};
}

void Spool::set_aside() {
  constexpr std::size_t little = 64 << 10;
  if (tail_.size() > little) move_to_file();
  Buffer fitted;
  fitted.append(tail_.view());
  tail_ = std::move(fitted);
}

std::optional<std::string_view> Spool::read() {
  if (is_read()) return {};
  Length length = 0;
  std::memcpy(&length, take(sizeof length).data(), sizeof length);
  return take(length);
}

std::string_view Spool::take(std::size_t count) {
  const std::uint64_t start = std::exchange(read_, read_ + count);
  if (start >= filed_) return tail_.view().substr(start - filed_, count);
  if (read_ > window_start_ + window_.size()) {
    const std::size_t size = std::min(std::max(count, piece_size), filed_ - start);
    window_.resize(0);
    expect(pread(file_.get(), window_.room(size), size, static_cast<off_t>(start)), size);
    window_.resize(size);
    window_start_ = start;
  }
  return window_.view().substr(start - window_start_, count);
}

}  // namespace outfall::mysql
