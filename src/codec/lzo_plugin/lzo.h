#pragma once

#include "codec/hadoop_blocks.h"

namespace outfall {

// LZO1X: its fast compressor at level 1, and its thorough one above.
class Lzo final : public BlockCompressor {
 public:
  explicit Lzo(int level) : level_(level) {}

  [[nodiscard]] const char* name() const override { return "lzo"; }
  // The fast compressor starts afresh every 48 KB anyway, and this fits readers with a 64 KB buffer too.
  [[nodiscard]] std::size_t block_size() const override { return 48 << 10; }
  void compress(std::string_view raw, Buffer& out) const override;
  std::optional<std::size_t> decompress(std::string_view block, char* into, std::size_t size) const override;

 private:
  int level_;
};

// The container of the lzop command, with the index by which hadoop-lzo splits it.
[[nodiscard]] std::shared_ptr<const Codec> make_lzop(int level);

}  // namespace outfall
