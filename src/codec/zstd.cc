#include <zstd.h>
#include <zstd_errors.h>

#include "codec/builtin.h"
#include "codec/decoder.h"
#include "codec/levels.h"

namespace outfall {
namespace {

class ZstdDecoder final : public StreamDecoder {
 public:
  explicit ZstdDecoder(StoredBytes input) : StreamDecoder(std::move(input)) {
    if (!context_) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  Step decode(std::string_view from, char* into, std::size_t size) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into, size, 0};
    const std::size_t result = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
      fail(Error::Kind::failed,
           "its zstd window is over the limit of 128 MB: compress it with a smaller --long");
    }
    if (ZSTD_isError(result)) input_.damaged(ZSTD_getErrorName(result));
    return {in.pos, out.pos, result == 0};
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

// A chunk is one frame.
class Zstd final : public Codec {
 public:
  explicit Zstd(int level) : level_(level) {}

  void compress(std::string_view raw, Buffer& out) const override {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                    ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level_);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const std::size_t bound = ZSTD_compressBound(raw.size());
    const std::size_t size = ZSTD_compress2(context.get(), out.room(bound), bound, raw.data(), raw.size());
    if (ZSTD_isError(size)) fail(Error::Kind::failed, "zstd cannot compress: {}", ZSTD_getErrorName(size));
    out.resize(out.size() + size);
  }

  [[nodiscard]] std::size_t chunk_size() const override { return 512 << 10; }

  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const override {
    return std::make_unique<ZstdDecoder>(StoredBytes("zstd", std::move(file)));
  }

 private:
  int level_;
};

}  // namespace

CodecType zstd_codec() {
  return {"zstd", ".zst", [](std::optional<int> level) {
            return std::make_shared<Zstd>(Levels{.usual = 1, .highest = 22}.choose("zstd", level));
          }};
}

}  // namespace outfall
