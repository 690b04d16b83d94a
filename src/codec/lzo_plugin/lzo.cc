#include "codec/lzo_plugin/lzo.h"

#include <lzo/lzo1x.h>

#include "base/fail.h"

namespace outfall {

void Lzo::compress(std::string_view raw, Buffer& out) const {
  thread_local Buffer tables;
  const auto* from = reinterpret_cast<const lzo_byte*>(raw.data());
  auto* into = reinterpret_cast<lzo_byte*>(out.room(raw.size() + raw.size() / 16 + 64 + 3));
  lzo_uint size = 0;
  const int result =
      level_ == 1
          ? lzo1x_1_compress(from, raw.size(), into, &size, tables.room(LZO1X_1_MEM_COMPRESS))
          : lzo1x_999_compress_level(from, raw.size(), into, &size, tables.room(LZO1X_999_MEM_COMPRESS),
                                     nullptr, 0, nullptr, level_);
  if (result != LZO_E_OK) fail(Error::Kind::failed, "lzo cannot compress: error {}", result);
  out.resize(out.size() + size);
}

std::optional<std::size_t> Lzo::decompress(std::string_view block, char* into, std::size_t size) const {
  lzo_uint raw_size = size;
  if (lzo1x_decompress_safe(reinterpret_cast<const lzo_byte*>(block.data()), block.size(),
                            reinterpret_cast<lzo_byte*>(into), &raw_size, nullptr) != LZO_E_OK) {
    return {};
  }
  return raw_size;
}

}  // namespace outfall
