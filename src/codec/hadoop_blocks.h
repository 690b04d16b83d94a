#pragma once

#include <endian.h>

#include "codec/decoder.h"
#include "outfall/codec.h"

namespace outfall {

// Compresses one block at a time, with no framing. Safe on any number of threads.
class BlockCompressor {
 public:
  virtual ~BlockCompressor() = default;

  [[nodiscard]] virtual const char* name() const = 0;
  // The most raw bytes whose worst case still fits the buffer of Hadoop's reader.
  [[nodiscard]] virtual std::size_t block_size() const = 0;
  // Appends to `out`.
  virtual void compress(std::string_view raw, Buffer& out) const = 0;
  // The raw size; empty if the block is damaged or needs more than `size` bytes.
  virtual std::optional<std::size_t> decompress(std::string_view block, char* into,
                                                std::size_t size) const = 0;
};

// Takes the next block off `raw`. Blocks come out equal, so that none is a poorly compressed scrap.
[[nodiscard]] std::string_view take_block(std::string_view& raw, std::size_t block_size);

// Fills in the length at `at` with that of the bytes from `start` on.
inline void set_length(Buffer& out, std::size_t at, std::size_t start) {
  const std::uint32_t length = htobe32(out.size() - start);
  std::memcpy(out.data() + at, &length, sizeof length);
}

// The framing of Hadoop's BlockCompressorStream: a raw length, then pieces that add up to it, each with its
// compressed length. We write one piece to a block.
class HadoopBlockCodec : public Codec {
 public:
  explicit HadoopBlockCodec(std::shared_ptr<const BlockCompressor> compressor)
      : compressor_(std::move(compressor)) {}

  void compress(std::string_view raw, Buffer& out) const override;
  [[nodiscard]] std::size_t chunk_size() const override { return 256 << 10; }
  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const final {
    return decoder(StoredBytes(compressor_->name(), std::move(file)));
  }

 protected:
  [[nodiscard]] virtual std::unique_ptr<Reader> decoder(StoredBytes input) const;

 private:
  std::shared_ptr<const BlockCompressor> compressor_;
};

}  // namespace outfall
