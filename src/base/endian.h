#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <string_view>

#include "outfall/bytes.h"

// Numbers with their highest byte first, as Java and networks write them.
namespace outfall {

// Of at most eight bytes.
[[nodiscard]] inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

inline void append_big_endian(Buffer& out, std::uint64_t number, std::size_t width = 4) {
  while (width-- > 0) out.push_back(static_cast<char>(number >> (8 * width)));
}

inline void store_big_endian(char* at, std::uint32_t number) {
  number = htobe32(number);
  std::memcpy(at, &number, sizeof number);
}

}  // namespace outfall
