#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/spout.h"
#include "store/store.h"

namespace outfall::files {

// How far a file is dealt with, as of the size and time in its bookmark. Stored as a number.
enum class Stage : std::uint8_t {
  reading,
  waiting,  // Read to its last line break; half a line follows.
  done,
  spent,  // Done, and to be deleted or moved: a later file of this name is another, whatever it holds.
};

// What the ledger knows of a file: the meaning of its split's position.
struct Bookmark {
  FileInfo file;  // Its id, stored size and time.
  Stage stage = Stage::reading;
  bool renamed = false;

  // These count unpacked bytes, before any is converted to UTF-8, and run on through an archive's members.
  std::uint64_t offset = 0;
  std::int64_t lines = 0;     // Of the member that ends at or after the offset.
  std::uint64_t unended = 0;  // The length of the last record, if it was taken without a line break.
  std::uint32_t crc = 0;      // Of all before the offset.
  std::uint32_t tail_crc = 0;

  // Empty for a position that stands for no file.
  [[nodiscard]] static std::optional<Bookmark> of(const std::optional<Position>& position);
  // These are quick. The first is also true if it stands for no file.
  [[nodiscard]] static bool is_spent_in_place(const Position& position);
  [[nodiscard]] static std::string_view id_in(const Position& position);
  [[nodiscard]] Position position(std::int64_t time_ms) const;
};

// Checksums of the bytes of a file that have gone by, by which a bookmark knows them again.
class Fingerprint {
 public:
  static constexpr std::size_t tail_size = 4 << 10;

  explicit Fingerprint(std::uint64_t offset = 0) : offset_(offset) {}

  void pass(std::string_view bytes);
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] std::uint32_t crc() const { return crc_; }
  [[nodiscard]] std::uint32_t tail_crc() const;
  // For one that did not start at zero.
  void adopt_crc(std::uint32_t crc) { crc_ = crc; }
  void store_in(Bookmark& bookmark) const;

 private:
  std::uint64_t offset_;
  std::uint32_t crc_ = 0;
  std::string tail_;
};

}  // namespace outfall::files
