#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#include "codec/builtin.h"
#include "codec/hadoop_blocks.h"
#include "codec/levels.h"

namespace outfall {
namespace {

class Lz4 final : public BlockCompressor {
 public:
  explicit Lz4(int level) : level_(level) {}

  [[nodiscard]] const char* name() const override { return "lz4"; }
  [[nodiscard]] std::size_t block_size() const override { return 261'100; }

  void compress(std::string_view raw, Buffer& out) const override {
    const int size = static_cast<int>(raw.size());
    const int bound = LZ4_compressBound(size);
    char* into = out.room(bound);
    if (level_ < LZ4HC_CLEVEL_MIN) {
      out.resize(out.size() + LZ4_compress_default(raw.data(), into, size, bound));
    } else {
      thread_local const auto state = std::make_unique_for_overwrite<LZ4_streamHC_t>();
      out.resize(out.size() + LZ4_compress_HC_extStateHC(state.get(), raw.data(), into, size, bound, level_));
    }
  }

  std::optional<std::size_t> decompress(std::string_view block, char* into, std::size_t size) const override {
    const int raw_size =
        LZ4_decompress_safe(block.data(), into, static_cast<int>(block.size()), static_cast<int>(size));
    if (raw_size < 0) return {};
    return raw_size;
  }

 private:
  int level_;
};

class FrameDecoder final : public StreamDecoder {
 public:
  explicit FrameDecoder(StoredBytes input) : StreamDecoder(std::move(input)) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION))) throw std::bad_alloc();
  }
  ~FrameDecoder() override { LZ4F_freeDecompressionContext(context_); }

 private:
  Step decode(std::string_view from, char* into, std::size_t size) override {
    std::size_t consumed = from.size();
    const std::size_t result = LZ4F_decompress(context_, into, &size, from.data(), &consumed, nullptr);
    if (LZ4F_isError(result)) input_.damaged(LZ4F_getErrorName(result));
    return {consumed, size, result == 0};
  }

  LZ4F_dctx* context_ = nullptr;
};

// Hadoop and the lz4 command give one extension to two formats.
class Lz4Codec final : public HadoopBlockCodec {
 public:
  using HadoopBlockCodec::HadoopBlockCodec;

 private:
  [[nodiscard]] std::unique_ptr<Reader> decoder(StoredBytes input) const override {
    if (input.peek(4).starts_with("\x04\x22\x4d\x18"))
      return std::make_unique<FrameDecoder>(std::move(input));
    return HadoopBlockCodec::decoder(std::move(input));
  }
};

}  // namespace

CodecType lz4_codec() {
  return {"lz4", ".lz4", [](std::optional<int> level) {
            constexpr Levels levels{.usual = 1, .highest = LZ4HC_CLEVEL_MAX};
            return std::make_shared<Lz4Codec>(std::make_shared<Lz4>(levels.choose("lz4", level)));
          }};
}

}  // namespace outfall
