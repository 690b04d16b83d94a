#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/spill.h"
#include "outfall/bytes.h"

namespace outfall::mysql {

// The events of one transaction: written, and then read once. Those past a limit go to a nameless file.
class Spool {
 public:
  explicit Spool(std::size_t memory) : memory_limit_(memory) {}

  void append(std::string_view event);
  [[nodiscard]] std::uint64_t size() const { return filed() + tail_.size(); }
  // Goes back to an earlier `size`. With zero, it can be written again after it was read.
  void truncate(std::uint64_t size);
  // Gives its memory back, unless that is little.
  void set_aside();
  // The next event, which lasts until the next call.
  [[nodiscard]] std::optional<std::string_view> read();
  [[nodiscard]] bool is_read() const { return read_ == size(); }

 private:
  [[nodiscard]] std::uint64_t filed() const { return file_ ? file_->size() : 0; }
  void move_to_file();
  std::string_view take(std::size_t count);

  std::size_t memory_limit_;
  std::unique_ptr<Spill> file_;
  Buffer tail_;  // Comes after what is in the file.
  std::uint64_t read_ = 0;
  Buffer window_;  // A stretch of the file.
  std::uint64_t window_start_ = 0;
};

}  // namespace outfall::mysql
