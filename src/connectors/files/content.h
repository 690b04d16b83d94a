#pragma once

#include <cstdint>
#include <memory>

#include "connectors/files/listing.h"

namespace outfall::files {

// The bytes of a listed file, decompressed if its extension names a codec.
class Content {
 public:
  static constexpr std::size_t piece_size = 256 << 10;

  // Only a plain file can start at an offset. `not_found` if the path now leads to another file, or to none.
  Content(const Options& options, const ListedFile& file, std::uint64_t offset = 0);
  Content(const Content&) = delete;

  // Appends `count` bytes, or all that are left.
  void read(Buffer& into, std::size_t count);
  [[nodiscard]] bool ended() const { return ended_; }
  // How far into the stored file it has read.
  [[nodiscard]] std::uint64_t stored_offset() const { return stored_offset_; }

 private:
  std::uint64_t stored_offset_;
  std::unique_ptr<Reader> reader_;
  bool ended_ = false;
};

[[nodiscard]] bool is_compressed(const Options& options, const ListedFile& file);

// Refuses a file whose first bytes show that cutting it at line breaks would give nonsense.
void require_lines(std::string_view start);

}  // namespace outfall::files
