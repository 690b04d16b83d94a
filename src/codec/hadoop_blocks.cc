#include "codec/hadoop_blocks.h"

#include "base/endian.h"

namespace outfall {
namespace {

class HadoopBlockDecoder final : public BlockDecoder {
 public:
  HadoopBlockDecoder(StoredBytes input, std::shared_ptr<const BlockCompressor> compressor)
      : BlockDecoder(std::move(input)), compressor_(std::move(compressor)) {}

 private:
  bool next_block(Buffer& raw) override {
    // Hadoop may end a file with one zero length, and files may be concatenated. More are a wiped stretch.
    for (int zeros = 0; raw_left_ == 0; ++zeros) {
      if (zeros > 1) input_.damaged("zeros stand where a block should");
      if (input_.at_end()) return false;
      raw_left_ = input_.take_big_endian();
    }
    const std::string_view piece = input_.take(take_length());
    const std::size_t room = std::min(raw_left_, largest_block);
    const auto size = compressor_->decompress(piece, raw.room(room), room);
    if (!size) input_.damaged("a block does not decode");
    raw.resize(*size);
    raw_left_ -= *size;
    return true;
  }

  std::shared_ptr<const BlockCompressor> compressor_;
  std::size_t raw_left_ = 0;
};

}  // namespace

std::string_view take_block(std::string_view& raw, std::size_t block_size) {
  const std::size_t blocks = (raw.size() + block_size - 1) / block_size;
  const std::string_view block = raw.substr(0, (raw.size() + blocks - 1) / blocks);
  raw.remove_prefix(block.size());
  return block;
}

void HadoopBlockCodec::compress(std::string_view raw, Buffer& out) const {
  while (!raw.empty()) {
    const std::string_view block = take_block(raw, compressor_->block_size());
    append_big_endian(out, block.size());
    append_big_endian(out, 0);
    const std::size_t start = out.size();
    compressor_->compress(block, out);
    set_length(out, start - 4, start);
  }
}

std::unique_ptr<Reader> HadoopBlockCodec::decoder(StoredBytes input) const {
  return std::make_unique<HadoopBlockDecoder>(std::move(input), compressor_);
}

}  // namespace outfall
