#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "outfall/tuple.h"

namespace outfall::count {

// The sum of the counts added for each key, which is a row of values. It must stay below 4 GB.
class Tally {
 public:
  using Visit = std::function<void(std::span<const Value> key, std::int64_t count)>;

  // A large table is outside the cache. Keys are looked up this many at a time, so that their waits overlap.
  static constexpr std::size_t keys_at_once = 64;

  // Each key has `width` values.
  explicit Tally(std::size_t width) : width_(width) {}

  // `keys` holds as many keys as there are `counts`, one after the other: at most `keys_at_once`.
  void add(std::span<const Value> keys, std::span<const std::int64_t> counts);
  // Hands over each key, in the order first seen, and forgets them all. A key's text lasts for its call.
  void drain(const Visit& visit);
  [[nodiscard]] std::size_t keys() const { return keys_; }
  // The bytes in use.
  [[nodiscard]] std::size_t footprint() const { return entries_.size() + places_.size() * sizeof(Place); }

 private:
  // Open addressing, at most half full.
  struct Place {
    std::uint32_t hash = 0;
    std::uint32_t key_at = 0;  // In `entries_`; zero if the place is free.
  };

  Place& place_at(std::size_t index) { return places_[index & (places_.size() - 1)]; }
  // The first at or after `from` that has this hash, or is free.
  Place& place_of(std::uint32_t hash, std::size_t from);
  void add(std::span<const Value> key, std::uint32_t hash, std::int64_t count);
  void grow();

  std::size_t width_;
  std::vector<Place> places_;
  Buffer entries_;  // Each is a count and a key.
  std::size_t keys_ = 0;
};

}  // namespace outfall::count
