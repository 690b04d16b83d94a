#pragma once

#include <cstdint>
#include <string_view>

#include "base/varint.h"

// The numbers and strings of the binlog. Damage is a Failure.
namespace outfall::mysql {

// These take at most eight bytes.
[[nodiscard]] inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t at = bytes.size(); at > 0; --at)
    number = number << 8 | static_cast<std::uint8_t>(bytes[at - 1]);
  return number;
}

[[nodiscard]] inline std::int64_t signed_little_endian(std::string_view bytes) {
  const std::size_t spare_bits = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(little_endian(bytes) << spare_bits) >> spare_bits;
}

inline std::uint64_t take_number(ByteCursor& in, std::size_t bytes) { return little_endian(in.bytes(bytes)); }

// The client protocol's number of one, three, four or nine bytes.
inline std::uint64_t take_packed(ByteCursor& in) {
  const std::uint64_t first = take_number(in, 1);
  if (first < 251) return first;
  if (first == 251 || first == 255) throw Failure("it holds a malformed number");
  return take_number(in, first == 252 ? 2 : first == 253 ? 3 : 8);
}

inline std::string_view take_counted(ByteCursor& in) { return in.bytes(take_packed(in)); }

inline void require(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]] {
    throw Failure(otherwise);
  }
}

}  // namespace outfall::mysql
