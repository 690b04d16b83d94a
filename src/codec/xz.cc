#include "codec/xz.h"

#include <lzma.h>

#include "base/fail.h"
#include "codec/decoder.h"

namespace outfall {
namespace {

class XzDecoder final : public StreamDecoder {
 public:
  explicit XzDecoder(StoredBytes input) : StreamDecoder(std::move(input)) {}
  ~XzDecoder() override { lzma_end(&stream_); }

 private:
  void begin_member() override {
    constexpr std::uint64_t dictionary_and_state = 129 << 20;
    if (lzma_stream_decoder(&stream_, dictionary_and_state, LZMA_CONCATENATED) != LZMA_OK)
      throw std::bad_alloc();
  }

  Step decode(std::string_view from, char* into, std::size_t size) override {
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(from.data());
    stream_.avail_in = from.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(into);
    stream_.avail_out = size;
    const lzma_ret result = lzma_code(&stream_, from.empty() ? LZMA_FINISH : LZMA_RUN);
    switch (result) {
      case LZMA_OK:
      case LZMA_STREAM_END:
        return {from.size() - stream_.avail_in, size - stream_.avail_out, result == LZMA_STREAM_END};
      case LZMA_BUF_ERROR:
        input_.cut_off();
      case LZMA_MEM_ERROR:
        throw std::bad_alloc();
      case LZMA_MEMLIMIT_ERROR:
        fail(Error::Kind::failed,
             "its xz dictionary is over the limit of 128 MB: compress it with a smaller one");
      case LZMA_FORMAT_ERROR:
        input_.damaged("a header is wrong, so it may be in another format");
      default:
        input_.damaged("a block does not decode, or does not match its checksum");
    }
  }

  lzma_stream stream_{};
};

}  // namespace

std::unique_ptr<Reader> decompress_xz(std::unique_ptr<Reader> file) {
  return std::make_unique<XzDecoder>(StoredBytes("xz", std::move(file)));
}

}  // namespace outfall
