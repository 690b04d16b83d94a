#include "format/blocks.h"

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "outfall/error.h"

namespace outfall {
namespace {

class ViewReader final : public Reader {
 public:
  explicit ViewReader(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(char* into, std::size_t size) override {
    const std::size_t count = rest_.copy(into, size);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

}  // namespace

Decompress decompress_by(std::string_view codec, const Registry& registry) {
  return std::bind_front(&Codec::decompress,
                         registry.codec_type(Setting::of_text("codec", std::string(codec))).make({}));
}

void decompress_block(const Decompress& decompress, std::string_view stored, Buffer& raw) {
  constexpr std::size_t step = 64 << 10;
  raw.resize(0);
  if (stored.empty()) return;
  const std::unique_ptr<Reader> reader = decompress(std::make_unique<ViewReader>(stored));
  while (const std::size_t count = reader->read(raw.room(step), step)) {
    raw.resize(raw.size() + count);
    if (raw.size() > largest_container_block) refuse_large_block();
  }
}

void refuse_large_block() {
  throw Failure(
      fmt::format("it is damaged, or has a block of more than {}", show_size(largest_container_block)));
}

std::string new_sync_marker() {
  std::random_device random;
  std::string marker(sync_marker_size, 0);
  for (std::size_t at = 0; at < marker.size(); at += sizeof(unsigned)) {
    const unsigned bits = random();
    std::memcpy(&marker[at], &bits, sizeof bits);
  }
  return marker;
}

}  // namespace outfall
