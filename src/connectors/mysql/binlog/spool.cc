#include "connectors/mysql/binlog/spool.h"

#include <algorithm>
#include <cstring>

namespace outfall::mysql {
namespace {

using Length = std::uint32_t;

// Large enough for few system calls, and small enough for the processor's cache.
constexpr std::size_t piece_size = 256 << 10;

}  // namespace

void Spool::append(std::string_view event) {
  if (tail_.size() + event.size() > (file_ ? std::min(piece_size, memory_limit_) : memory_limit_))
    move_to_file();
  const Length length = event.size();
  tail_.append({reinterpret_cast<const char*>(&length), sizeof length});
  tail_.append(event);
}

void Spool::move_to_file() {
  if (!file_) file_ = std::make_unique<Spill>();
  file_->write(tail_.view());
  tail_.resize(0);
}

void Spool::truncate(std::uint64_t size) {
  if (size < filed()) file_->truncate(size);
  tail_.resize(size - filed());
  if (size > 0) return;
  read_ = window_start_ = 0;
  file_.reset();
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
  if (start >= filed()) return tail_.view().substr(start - filed(), count);
  if (read_ > window_start_ + window_.size()) {
    const std::size_t size = std::min(std::max(count, piece_size), filed() - start);
    window_.resize(0);
    file_->read({start, size}, window_);
    window_start_ = start;
  }
  return window_.view().substr(start - window_start_, count);
}

}  // namespace outfall::mysql
