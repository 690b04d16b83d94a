#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "outfall/registry.h"

namespace outfall {

inline constexpr std::size_t longest_magic = 8;

struct StoredFile {
  std::uint64_t size = 0;  // As listed, which may be short of the end of a file that is still open.
  std::function<std::unique_ptr<Reader>(std::uint64_t offset)> open;
};

// How `outfall cat` prints the files of a container format, which it knows by their extension or first bytes.
struct FileReaderType {
  std::string_view extension;
  std::string_view magic;
  // Gives the records as lines. A damaged file is an Error or a Failure, never a short result.
  std::unique_ptr<Reader> (*read)(const StoredFile& file, const Registry& registry);
  // Each record is one line, and the file is read once, from its start. So the files spout can read it too.
  bool streams = false;
};

// The list is in formats.cc.
[[nodiscard]] std::vector<FileReaderType> file_readers();

// For a reader that makes many lines at a time.
class PieceReader : public Reader {
 public:
  std::size_t read(char* into, std::size_t size) final {
    while (taken_ == piece_.size()) {
      piece_.resize(taken_ = 0);
      if (!next_piece(piece_)) return 0;
    }
    const std::size_t count = piece_.view().copy(into, size, taken_);
    taken_ += count;
    return count;
  }

 private:
  // Appends some lines, or returns false at the end.
  virtual bool next_piece(Buffer& out) = 0;

  Buffer piece_;
  std::size_t taken_ = 0;
};

}  // namespace outfall
