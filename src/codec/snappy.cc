#include <snappy.h>

#include "base/fail.h"
#include "codec/builtin.h"
#include "codec/hadoop_blocks.h"

namespace outfall {
namespace {

class Snappy final : public BlockCompressor {
 public:
  [[nodiscard]] const char* name() const override { return "snappy"; }
  [[nodiscard]] std::size_t block_size() const override { return 218'422; }

  void compress(std::string_view raw, Buffer& out) const override {
    std::size_t size = 0;
    snappy::RawCompress(raw.data(), raw.size(), out.room(snappy::MaxCompressedLength(raw.size())), &size);
    out.resize(out.size() + size);
  }

  std::optional<std::size_t> decompress(std::string_view block, char* into, std::size_t size) const override {
    std::size_t raw_size = 0;
    if (!snappy::GetUncompressedLength(block.data(), block.size(), &raw_size) || raw_size > size ||
        !snappy::RawUncompress(block.data(), block.size(), into)) {
      return {};
    }
    return raw_size;
  }
};

}  // namespace

CodecType snappy_codec() {
  return {"snappy", ".snappy", [](std::optional<int> level) {
            if (level) fail(Error::Kind::usage, "snappy has no levels: leave the level out");
            return std::make_shared<HadoopBlockCodec>(std::make_shared<Snappy>());
          }};
}

}  // namespace outfall
