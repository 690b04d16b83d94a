#pragma once

#include <cstdint>
#include <string_view>

namespace outfall {

// CRC32C in hardware. Pass the result for the bytes before these to continue a checksum.
[[nodiscard]] std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);
// XXH3, which is the same in every release and so may be stored.
[[nodiscard]] std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace outfall
