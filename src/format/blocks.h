#pragma once

#include "outfall/codec.h"

namespace outfall {

// The most that one block of a container may hold, so that a small file cannot ask for any amount of memory.
inline constexpr std::size_t largest_container_block = std::size_t{256} << 20;

// Replaces `raw` with what `stored` decodes to. A Failure if that is larger than a block may be.
void decompress_block(const Codec& codec, std::string_view stored, Buffer& raw);
[[noreturn]] void refuse_large_block();

// Sixteen bytes that mark the ends of a file's blocks.
[[nodiscard]] std::string new_sync_marker();
inline constexpr std::size_t sync_marker_size = 16;

}  // namespace outfall
