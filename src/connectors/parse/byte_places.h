#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Cells are short, so a call of memchr for each would cost more than looking at all of a row at once.
namespace outfall::parse {

inline constexpr std::size_t places_at_once = 64;

// A bit for each of the 64 bytes from `at` on, set where the text has that byte.
[[gnu::always_inline]] inline std::uint64_t places_of(char byte, std::string_view text, std::size_t at) {
  std::uint64_t places = 0;
#ifdef __SSE2__
  constexpr std::size_t width = sizeof(__m128i);
  if (text.size() >= width) [[likely]] {
    // With _mm_set1_epi8, GCC stores one byte and loads four, which stalls.
    const __m128i wanted = _mm_set1_epi32(static_cast<int>(0x01010101U * static_cast<std::uint8_t>(byte)));
#pragma GCC unroll 4
    for (std::size_t part = 0; part < places_at_once; part += width) {
      // Near the end it reads the last bytes again, rather than past them.
      const std::size_t from = std::min(at + part, text.size() - width);
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + from));
      const std::uint64_t found = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted));
      places |= found >> std::min(at + part - from, width) << part;
    }
    return places;
  }
#endif
  for (std::size_t place = 0; place < std::min(places_at_once, text.size() - at); ++place)
    places |= static_cast<std::uint64_t>(text[at + place] == byte) << place;
  return places;
}

[[nodiscard]] inline bool has_odd_count(char byte, std::string_view text) {
  std::uint64_t places = 0;
  for (std::size_t at = text.find(byte); at < text.size(); at += places_at_once)
    places ^= places_of(byte, text, at);
  return __builtin_parityll(places) != 0;
}

}  // namespace outfall::parse
