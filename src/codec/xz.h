#pragma once

#include <memory>

#include "outfall/bytes.h"

namespace outfall {

// As `Codec::decompress`. It is no codec to write with, since Hadoop cannot read it.
[[nodiscard]] std::unique_ptr<Reader> decompress_xz(std::unique_ptr<Reader> file);

}  // namespace outfall
