#pragma once

#include <cstdint>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/error.h"

// Numbers of seven bits a byte, lowest first, as Avro and Protocol Buffers write them.
namespace outfall {

[[gnu::always_inline]] inline void put_varint(std::uint64_t number, Buffer& out) {
  constexpr std::size_t longest = 10;
  char* at = out.room(longest);
  std::size_t size = out.size() + 1;
  for (; number >= 0x80; number >>= 7, ++size) *at++ = static_cast<char>(number | 0x80);
  *at = static_cast<char>(number);
  out.resize(size);
}

[[gnu::always_inline]] inline void put_zigzag(std::int64_t number, Buffer& out) {
  put_varint((static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63), out);
}

// Takes things off the front of bytes that may be damaged. Reading past their end is a Failure.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  [[gnu::always_inline]] std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) refuse("it ends too soon");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    std::uint64_t number = static_cast<std::uint8_t>(bytes(1)[0]);
    if (number < 0x80) return number;
    number &= 0x7fU;
    for (int shift = 7; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes(1)[0]);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    refuse("it holds a number of more than 64 bits");
  }

  [[gnu::always_inline]] std::int64_t zigzag() {
    const std::uint64_t number = varint();
    return static_cast<std::int64_t>((number >> 1) ^ -(number & 1));
  }

 private:
  [[noreturn, gnu::cold]] static void refuse(const char* why) { throw Failure(why); }

  std::string_view rest_;
};

}  // namespace outfall
