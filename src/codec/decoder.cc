#include "codec/decoder.h"

#include "base/endian.h"
#include "base/fail.h"

namespace outfall {

std::string_view StoredBytes::peek(std::size_t count) {
  constexpr std::size_t read_size = 64 << 10;
  constexpr std::size_t tiny_file = 4 << 10;
  constexpr std::size_t history = 8;
  if (buffer_.size() - start_ < count && file_) {
    if (start_ > history) {
      const std::string_view kept = buffer_.view().substr(start_ - history);
      std::memmove(buffer_.data(), kept.data(), kept.size());
      buffer_.resize(kept.size());
      start_ = history;
    }
    while (buffer_.size() - start_ < count && file_) {
      buffer_.reserve(bytes_read_ < tiny_file ? tiny_file : history + count + read_size);
      const std::size_t got = file_->read(buffer_.room(0), buffer_.capacity() - buffer_.size());
      buffer_.resize(buffer_.size() + got);
      bytes_read_ += got;
      if (got == 0) file_.reset();
    }
  }
  return buffer_.view().substr(start_);
}

std::string_view StoredBytes::take(std::size_t count) {
  const std::string_view bytes = peek(count).substr(0, count);
  if (bytes.size() < count) cut_off();
  skip(count);
  return bytes;
}

std::uint32_t StoredBytes::take_big_endian(std::size_t width) { return big_endian(take(width)); }

void StoredBytes::cut_off() const {
  fail(Error::Kind::failed, "its {} data is cut off (truncated)", format_);
}

void StoredBytes::damaged(std::string_view why) const {
  fail(Error::Kind::failed, "its {} data is damaged: {}", format_, why);
}

std::size_t StreamDecoder::read(char* into, std::size_t size) {
  size = std::min<std::size_t>(size, 1 << 30);  // Some libraries count in 32 bits.
  while (size > 0) {
    if (!in_member_) {
      if (input_.at_end()) break;
      begin_member();
    }
    const Step step = decode(input_.peek(), into, size);
    input_.skip(step.consumed);
    in_member_ = !step.member_ended;
    if (step.member_ended) end_member();
    if (step.produced > 0) return step.produced;
    if (in_member_ && step.consumed == 0) input_.cut_off();
  }
  return 0;
}

std::size_t BlockDecoder::read(char* into, std::size_t size) {
  while (delivered_ == raw_.size()) {
    raw_.resize(delivered_ = 0);
    if (!next_block(raw_)) return 0;
  }
  const std::size_t count = raw_.view().copy(into, size, delivered_);
  delivered_ += count;
  return count;
}

std::size_t BlockDecoder::take_length() {
  const std::size_t length = input_.take_big_endian();
  if (length > largest_block) {
    input_.damaged(
        fmt::format("a block claims {} bytes, and the limit is {} MB", length, largest_block >> 20));
  }
  return length;
}

}  // namespace outfall
