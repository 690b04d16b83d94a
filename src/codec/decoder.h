#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "outfall/bytes.h"

// What the readers of all codecs share.
namespace outfall {

// A compressed file, read through a buffer. A view lasts until the next `peek`, `take` or `at_end`.
class StoredBytes {
 public:
  // `format` is a literal that names the data in errors.
  StoredBytes(const char* format, std::unique_ptr<Reader> file) : format_(format), file_(std::move(file)) {}

  // All that is buffered, which is at least `count` bytes unless the file ends first.
  std::string_view peek(std::size_t count = 1);
  bool at_end() { return peek().empty(); }
  void skip(std::size_t count) { start_ += count; }
  // Gives back up to 8 bytes that a library read ahead.
  void unread(std::size_t count) { start_ -= count; }
  // Exactly `count` bytes, or the file is cut off.
  std::string_view take(std::size_t count);
  std::uint32_t take_big_endian(std::size_t width = 4);

  [[noreturn]] void cut_off() const;
  [[noreturn]] void damaged(std::string_view why) const;

 private:
  const char* format_;
  std::unique_ptr<Reader> file_;
  Buffer buffer_;
  std::size_t start_ = 0;
  std::uint64_t bytes_read_ = 0;
};

// Reads members, one after another, with a library that decodes a stream.
class StreamDecoder : public Reader {
 public:
  std::size_t read(char* into, std::size_t size) final;

 protected:
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    bool member_ended;
  };

  explicit StreamDecoder(StoredBytes input) : input_(std::move(input)) {}
  StreamDecoder(const StreamDecoder&) = delete;

  virtual void begin_member() {}
  virtual void end_member() {}
  // `from` is empty at the end of the file, when the library may still hold output.
  virtual Step decode(std::string_view from, char* into, std::size_t size) = 0;

  StoredBytes input_;

 private:
  bool in_member_ = false;
};

// Reads a format whose blocks are decoded whole.
class BlockDecoder : public Reader {
 public:
  std::size_t read(char* into, std::size_t size) final;

 protected:
  // Bounds the memory that a file can ask for. Hadoop and lzop write 256 KB.
  static constexpr std::size_t largest_block = 16 << 20;

  explicit BlockDecoder(StoredBytes input) : input_(std::move(input)) {}

  // Decodes a block into the empty `raw`. False at the end of the file.
  virtual bool next_block(Buffer& raw) = 0;
  // Takes a block's length, and refuses one that is too large.
  std::size_t take_length();

  StoredBytes input_;

 private:
  Buffer raw_;
  std::size_t delivered_ = 0;
};

}  // namespace outfall
