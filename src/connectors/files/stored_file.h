#pragma once

#include <cstdint>
#include <memory>

#include "connectors/files/listing.h"

namespace outfall::files {

// The bytes of a listed file as its store holds them. Each open may be a costly round trip, so there is one
// for each jump, and none once the file is in memory. `not_found` if the path leads to another file by then.
class StoredFile {
 public:
  StoredFile(const Options& options, const ListedFile& file) : options_(options), file_(file) {}

  // Before any `read_at`: brings up to `count` more bytes into memory, if all of the file fits in `room`.
  // Says how many; zero once there is no more to do.
  std::size_t fetch(std::size_t count, std::size_t room);
  // Zero only at the end.
  std::size_t read_at(std::uint64_t offset, char* into, std::size_t size);

  [[nodiscard]] std::uint64_t size() const { return in_memory_ ? kept_.size() : file_.info.size; }
  [[nodiscard]] bool in_memory() const { return in_memory_; }
  [[nodiscard]] std::size_t memory() const { return kept_.capacity(); }
  // Where the last `read_at` ended.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  void open(std::uint64_t offset);

  const Options& options_;
  const ListedFile& file_;
  std::unique_ptr<Reader> reader_;
  std::uint64_t offset_ = 0;
  bool opened_before_ = false;
  bool fetching_ = true;
  bool in_memory_ = false;
  Buffer kept_;
};

}  // namespace outfall::files
