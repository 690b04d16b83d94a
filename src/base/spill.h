#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "outfall/bytes.h"

namespace outfall {

// A nameless local file for what does not fit in memory. It is gone with this object, or with the process.
// Safe on any thread.
class Spill {
 public:
  struct Extent {
    std::uint64_t offset;
    std::size_t size;
  };

  Spill();

  Extent write(std::string_view bytes);
  // Appends to `out`.
  void read(Extent extent, Buffer& out) const;
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Has the next write start at an earlier `size`.
  void truncate(std::uint64_t size) { size_ = size; }

 private:
  [[noreturn]] void fail_with(int error) const;

  std::string directory_;
  Descriptor file_;
  std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace outfall
