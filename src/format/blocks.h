#pragma once

#include "outfall/registry.h"

namespace outfall {

// The most that one block of a container may hold, so that a small file cannot ask for any amount of memory.
inline constexpr std::size_t largest_container_block = std::size_t{256} << 20;

using Decompress = std::function<std::unique_ptr<Reader>(std::unique_ptr<Reader> stored)>;

// That of the registry's codec of this name.
[[nodiscard]] Decompress decompress_by(std::string_view codec, const Registry& registry);
// Replaces `raw` with what `stored` decodes to. A Failure if that is larger than a block may be.
void decompress_block(const Decompress& decompress, std::string_view stored, Buffer& raw);
[[noreturn]] void refuse_large_block();

// Sixteen bytes that mark the ends of a file's blocks.
[[nodiscard]] std::string new_sync_marker();
inline constexpr std::size_t sync_marker_size = 16;

}  // namespace outfall
