#include "outfall/tuple.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {

std::size_t Stream::index_of(std::string_view field) const {
  const auto found = std::ranges::find(fields, field);
  if (found == fields.end()) {
    fail(Error::Kind::usage, "its input has no field '{}'; {}", field, suggest(field, fields));
  }
  return found - fields.begin();
}

const Stream& tick_stream() {
  static const Stream stream{.name = "__tick", .fields = {"period_ms"}, .component = "__system"};
  return stream;
}

Block::Block(const Stream& stream, std::size_t rows_expected)
    : stream_(&stream), width_(stream.fields.size() + (stream.direct ? 1 : 0)) {
  values_.reserve(rows_expected * width_ * sizeof(Value));
  origins_.reserve(rows_expected);
}

std::size_t Block::footprint() const {
  return sizeof(Block) + arena_bytes_ + values_.capacity() + origins_.capacity() * sizeof(void*);
}

// Pieces start small, so that a block of a few tuples costs little, and stop at the allocator's cheap sizes.
void Block::grow(std::size_t size) {
  free_bytes_ = std::max(size, std::clamp<std::size_t>(4 * arena_bytes_, 2 << 10, 64 << 10));
  free_ = arena_.emplace_back(std::make_unique_for_overwrite<char[]>(free_bytes_)).get();
  arena_bytes_ += free_bytes_;
}

}  // namespace outfall
