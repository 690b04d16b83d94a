#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "outfall/sink.h"
#include "outfall/spout.h"
#include "store/store.h"

// A batch of tuples in a file, each with its source record. docs/ledger.md has the format.
namespace outfall {

class JournalWriter {
 public:
  explicit JournalWriter(std::unique_ptr<FileWriter> file) : file_(std::move(file)) {}

  void add(const Block& block);
  [[nodiscard]] std::uint64_t size() const { return output_.length + frames_.size(); }
  // Makes the file durable. The result lacks its names.
  [[nodiscard]] Output close();

 private:
  // Returns the row after the last that it took.
  std::size_t add_frame(const Block& block, std::size_t row);
  void write_frames();

  std::unique_ptr<FileWriter> file_;
  Buffer frames_;
  Output output_;
};

class JournalReader {
 public:
  // The blocks' streams are added to `streams`, which must outlive them.
  JournalReader(const Location& file, Output output, std::deque<Stream>& streams);

  // Null at the end, once the whole file has proved to be the one that was committed.
  [[nodiscard]] std::shared_ptr<const Block> next();

 private:
  void read(char* into, std::size_t size);
  [[nodiscard]] std::shared_ptr<const Block> decode(const std::shared_ptr<const Buffer>& frame);
  [[noreturn]] void damaged() const;

  const std::string url_;
  const Output output_;
  std::deque<Stream>& streams_;
  std::unique_ptr<Reader> file_;
  std::uint64_t offset_ = 0;
  std::uint32_t crc32c_ = 0;
};

}  // namespace outfall
