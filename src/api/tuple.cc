#include "outfall/tuple.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace outfall {

std::optional<std::size_t> Stream::find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field);
  if (found == fields.end()) return {};
  return found - fields.begin();
}

void Field::bind(const Stream& stream) {
  const auto index = stream.find(name_);
  if (!index)
    fail(Error::Kind::usage, "its input has no field '{}'; {}", name_, suggest(name_, stream.fields));
  index_ = *index;
  stream_ = &stream;
}

Block::Block(const Stream& stream, std::size_t rows_expected)
    : stream_(&stream), width_(stream.fields.size()) {
  values_.reserve(rows_expected * width_);
  origins_.reserve(rows_expected);
}

std::size_t Block::footprint() const {
  return sizeof(Block) + arena_bytes_ + values_.capacity() * sizeof(Value) +
         origins_.capacity() * sizeof(void*);
}

// Pieces start small, so that a block of a few tuples costs little, and stop at the allocator's cheap sizes.
void Block::grow(std::size_t size) {
  free_bytes_ = std::max(size, std::clamp<std::size_t>(4 * arena_bytes_, 2 << 10, 64 << 10));
  free_ = arena_.emplace_back(std::make_unique_for_overwrite<char[]>(free_bytes_)).get();
  arena_bytes_ += free_bytes_;
}

}  // namespace outfall
