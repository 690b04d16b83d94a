#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/tuple.h"

namespace outfall::filter {

// What `eq` and `in` compare with: numbers as numbers, and the rest as text. It must stay below 4 GB.
// Once filled, it may be read on any thread.
class Members {
 public:
  void add(std::string_view member);
  [[nodiscard]] bool has(const Value& value) const;
  // The bytes in use.
  [[nodiscard]] std::size_t footprint() const { return numbers_.footprint() + texts_.footprint(); }

 private:
  // Byte strings, by open addressing. A std::unordered_set would take three times the memory.
  class Set {
   public:
    void add(std::string_view key);
    [[nodiscard]] bool has(std::string_view key) const { return places_[place_of(key)] != 0; }
    [[nodiscard]] bool empty() const { return keys_.empty(); }
    [[nodiscard]] std::size_t footprint() const { return keys_.size() + places_.size() * sizeof(Offset); }

   private:
    using Offset = std::uint32_t;

    // Where it is, or else belongs.
    [[nodiscard]] std::size_t place_of(std::string_view key) const;
    [[nodiscard]] std::string_view key_at(Offset offset) const;

    std::vector<Offset> places_ = std::vector<Offset>(8);  // Zero if free. At least half are.
    std::string keys_;                                     // Each after its size.
    std::size_t count_ = 0;
  };

  Set numbers_;
  Set texts_;
};

}  // namespace outfall::filter
