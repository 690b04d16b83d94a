#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "outfall/tuple.h"

namespace outfall::count {

// How often each key, which is a row of values, has been added. It must stay below 4 GB.
class Tally {
 public:
  using Visit = std::function<void(std::span<const Value> key, std::int64_t count)>;

  void add(std::span<const Value> key);
  // Hands over each key, in the order first seen, and forgets them all. A key's text lasts for its call.
  void drain(const Visit& visit);
  // The bytes in use.
  [[nodiscard]] std::size_t footprint() const { return entries_.size() + places_.size() * sizeof(Place); }

 private:
  // Open addressing, at most half full.
  struct Place {
    std::uint32_t hash = 0;
    std::uint32_t key_at = 0;  // In `entries_`; zero if the place is free.
  };

  void grow();

  std::vector<Place> places_;
  Buffer entries_;  // Each is a count, a key's size and the key.
  std::size_t keys_ = 0;
};

}  // namespace outfall::count
