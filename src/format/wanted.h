#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace outfall {

// Of the lists and objects in a record.
inline constexpr std::size_t deepest_nesting = 128;

// A key of an object, and what is wanted of its value.
struct Wanted {
  std::string key;
  std::optional<std::size_t> slot;
  std::vector<Wanted> inner;      // Sorted by key.
  std::uint64_t inner_sizes = 0;  // Turns most keys away without a comparison.

  static std::uint64_t size_bit(std::string_view name) { return std::uint64_t{1} << (name.size() % 64); }

  Wanted& add_key(std::string_view name) {
    inner_sizes |= size_bit(name);
    const auto at = std::ranges::lower_bound(inner, name, std::less(), &Wanted::key);
    return at != inner.end() && at->key == name ? *at : *inner.insert(at, {std::string(name)});
  }

  // A dot leads into an object, or is part of a key.
  void add_path(std::string_view path, std::size_t target) {
    Wanted* object = this;
    for (std::size_t depth = 0; depth < deepest_nesting; ++depth) {
      object->add_key(path).slot = target;
      const std::size_t dot = path.find('.');
      if (dot == std::string_view::npos) return;
      object = &object->add_key(path.substr(0, dot));
      path.remove_prefix(dot + 1);
    }
  }

  [[nodiscard]] const Wanted* find(std::string_view name) const {
    if ((inner_sizes & size_bit(name)) == 0) return nullptr;
    const auto at = std::ranges::lower_bound(inner, name, std::less(), &Wanted::key);
    return at != inner.end() && at->key == name ? &*at : nullptr;
  }
};

}  // namespace outfall
