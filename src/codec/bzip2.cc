#include <bzlib.h>

#include "codec/builtin.h"
#include "codec/decoder.h"
#include "codec/levels.h"

namespace outfall {
namespace {

class Bzip2Decoder final : public StreamDecoder {
 public:
  explicit Bzip2Decoder(StoredBytes input) : StreamDecoder(std::move(input)) {}
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  void begin_member() override {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  void end_member() override { BZ2_bzDecompressEnd(&stream_); }

  Step decode(std::string_view from, char* into, std::size_t size) override {
    stream_.next_in = const_cast<char*>(from.data());
    stream_.avail_in = from.size();
    stream_.next_out = into;
    stream_.avail_out = size;
    const int result = BZ2_bzDecompress(&stream_);
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    if (result == BZ_DATA_ERROR_MAGIC) input_.damaged("a header is wrong, so it may be in another format");
    if (result < 0) input_.damaged("a block does not match its checksum");
    return {from.size() - stream_.avail_in, size - stream_.avail_out, result == BZ_STREAM_END};
  }

  bz_stream stream_{};
};

// A chunk is one stream. The level is the block size, in units of 100,000 bytes.
class Bzip2 final : public Codec {
 public:
  explicit Bzip2(int level) : level_(level) {}

  void compress(std::string_view raw, Buffer& out) const override {
    unsigned size = raw.size() + raw.size() / 100 + 600;
    const int result = BZ2_bzBuffToBuffCompress(out.room(size), &size, const_cast<char*>(raw.data()),
                                                raw.size(), level_, 0, 0);
    if (result != BZ_OK) fail(Error::Kind::failed, "bzip2 cannot compress: error {}", result);
    out.resize(out.size() + size);
  }

  // Under the largest block, so that a chunk that runs a little over still makes only one.
  [[nodiscard]] std::size_t chunk_size() const override { return 768 << 10; }

  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const override {
    return std::make_unique<Bzip2Decoder>(StoredBytes("bzip2", std::move(file)));
  }

 private:
  int level_;
};

}  // namespace

CodecType bzip2_codec() {
  return {"bzip2", ".bz2", [](std::optional<int> level) {
            return std::make_shared<Bzip2>(Levels{.usual = 9, .highest = 9}.choose("bzip2", level));
          }};
}

}  // namespace outfall
