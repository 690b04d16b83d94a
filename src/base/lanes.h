#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Looks through a text 16 bytes at a time. At -O2 the compiler does not, and for a short text one call of
// memchr or memcpy costs more than all of this.
namespace outfall {

// Signed, so that the bytes beyond ASCII are below zero.
using Lanes = signed char __attribute__((vector_size(16)));

namespace lanes {

// A text of one to two words, as its first and its last word over and over.
template <class Word>
[[gnu::always_inline]] inline Lanes of_ends(std::string_view text, auto copy) {
  Word first;
  Word last;
  std::memcpy(&first, text.data(), sizeof first);
  std::memcpy(&last, text.data() + text.size() - sizeof last, sizeof last);
  copy(0, first);
  copy(text.size() - sizeof last, last);
  constexpr std::uint64_t repeat = UINT64_MAX / static_cast<Word>(-1);
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  return std::bit_cast<Lanes>(Halves{first * repeat, last * repeat});
}

[[gnu::always_inline]] inline bool find(std::string_view text, auto test, auto copy) {
  Lanes found{};
  if (text.size() >= sizeof(Lanes)) {
    const auto look_at = [&](std::size_t at) {
      Lanes bytes;
      std::memcpy(&bytes, text.data() + at, sizeof bytes);
      copy(at, bytes);
      found |= test(bytes);
    };
    const std::size_t last = text.size() - sizeof(Lanes);
    for (std::size_t at = 0; at < last; at += sizeof(Lanes)) look_at(at);
    look_at(last);
  } else if (!text.empty()) {
    found = test(text.size() >= 8   ? of_ends<std::uint64_t>(text, copy)
                 : text.size() >= 4 ? of_ends<std::uint32_t>(text, copy)
                 : text.size() >= 2 ? of_ends<std::uint16_t>(text, copy)
                                    : of_ends<std::uint8_t>(text, copy));
  }
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) != 0;
}

}  // namespace lanes

// Whether any byte passes `test`, which compares Lanes: [](Lanes c) { return (c == '"') | (c < ' '); }
[[nodiscard, gnu::always_inline]] inline bool any_byte(std::string_view text, auto test) {
  return lanes::find(text, test, [](std::size_t, auto) {});
}

// The same, and all of the text is copied on the way.
[[nodiscard, gnu::always_inline]] inline bool copy_finds(std::string_view text, char* to, auto test) {
  return lanes::find(text, test,
                     [to](std::size_t at, auto bytes) { std::memcpy(to + at, &bytes, sizeof bytes); });
}

}  // namespace outfall
