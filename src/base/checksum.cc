#include "base/checksum.h"

#include <isa-l/crc.h>
#include <xxhash.h>

namespace outfall {

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  // ISA-L takes a mutable pointer but only reads, and leaves both inversions to the caller.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~before);
}

std::uint64_t hash64(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace outfall
