#pragma once

#include <cstdint>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/error.h"

// Numbers of seven bits a byte, lowest first, as Avro and Protocol Buffers write them.
namespace outfall {

inline void put_varint(std::uint64_t number, Buffer& out) {
  constexpr std::size_t longest = 10;
  char* const start = out.room(longest);
  char* at = start;
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
  *at++ = static_cast<char>(number);
  out.resize(out.size() + (at - start));
}

inline void put_zigzag(std::int64_t number, Buffer& out) {
  put_varint((static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63), out);
}

// Takes things off the front of bytes that may be damaged. Reading past their end is a Failure.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) [[unlikely]] {
      throw Failure("it ends too soon");
    }
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes(1)[0]);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    throw Failure("it holds a number of more than 64 bits");
  }

  std::int64_t zigzag() {
    const std::uint64_t number = varint();
    return static_cast<std::int64_t>((number >> 1) ^ -(number & 1));
  }

 private:
  std::string_view rest_;
};

}  // namespace outfall
