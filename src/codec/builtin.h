#pragma once

#include "outfall/codec.h"

namespace outfall {

[[nodiscard]] CodecType gzip_codec();
[[nodiscard]] CodecType deflate_codec();
[[nodiscard]] CodecType bzip2_codec();
[[nodiscard]] CodecType snappy_codec();
[[nodiscard]] CodecType lz4_codec();
[[nodiscard]] CodecType zstd_codec();

}  // namespace outfall
