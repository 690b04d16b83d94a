#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <array>

#include "codec/builtin.h"
#include "codec/decoder.h"
#include "codec/levels.h"

namespace outfall {
namespace {

// Levels 1 and 2 are ISA-L's fastest and best. Level 3 is libdeflate's fastest: the first that keeps log
// lines well within 15% of the size that zlib's level 6 gives them. The rest are libdeflate's of the same
// number.
constexpr Levels levels{.usual = 3, .highest = 12};

// What surrounds the deflate data, as each library knows it.
struct Wrapper {
  const char* name;
  std::uint16_t isal_writes;
  std::uint32_t isal_reads;
  decltype(&libdeflate_gzip_compress) libdeflate_compress;
};
constexpr Wrapper gzip_wrapper{"gzip", IGZIP_GZIP, ISAL_GZIP, libdeflate_gzip_compress};
constexpr Wrapper zlib_wrapper{"deflate", IGZIP_ZLIB, ISAL_ZLIB, libdeflate_zlib_compress};

// ISA-L takes mutable pointers even for what it only reads.
std::uint8_t* bytes_of(const char* data) { return reinterpret_cast<std::uint8_t*>(const_cast<char*>(data)); }

class Inflater final : public StreamDecoder {
 public:
  Inflater(const Wrapper& wrapper, std::unique_ptr<Reader> file)
      : StreamDecoder(StoredBytes(wrapper.name, std::move(file))), wrapper_(wrapper) {}

 private:
  void begin_member() override {
    isal_inflate_init(&state_);
    state_.crc_flag = wrapper_.isal_reads;
    // ISA-L forgets a header's flags if it gets the header in two calls. Its extra field is at most 64 KB.
    constexpr std::size_t longest_header = 72 << 10;
    input_.peek(longest_header);
  }

  void end_member() override {
    input_.unread(state_.read_in_length / 8);
    // Tape and block devices pad a file with zeros, which gzip ignores.
    while (input_.peek().starts_with('\0')) input_.skip(1);
  }

  Step decode(std::string_view from, char* into, std::size_t size) override {
    state_.next_in = bytes_of(from.data());
    state_.avail_in = from.size();
    state_.next_out = bytes_of(into);
    state_.avail_out = size;
    switch (isal_inflate(&state_)) {
      case ISAL_DECOMP_OK:
        return {from.size() - state_.avail_in, size - state_.avail_out,
                state_.block_state == ISAL_BLOCK_FINISH};
      case ISAL_INVALID_WRAPPER:
      case ISAL_UNSUPPORTED_METHOD:
        input_.damaged("a header is wrong, so it may be in another format");
      case ISAL_INCORRECT_CHECKSUM:
        input_.damaged("it does not match its checksum");
      default:
        input_.damaged("a block does not decode");
    }
  }

  const Wrapper& wrapper_;
  inflate_state state_;
};

// A chunk is one member.
class Deflate final : public Codec {
 public:
  Deflate(const Wrapper& wrapper, int level) : wrapper_(wrapper), level_(level) {}

  void compress(std::string_view raw, Buffer& out) const override {
    // Above the worst case of both libraries: stored blocks and a wrapper.
    const std::size_t room = raw.size() + raw.size() / 256 + 1024;
    char* into = out.room(room);
    const std::size_t size = level_ <= 2 ? with_isal(raw, into, room) : with_libdeflate(raw, into, room);
    if (size == 0) fail(Error::Kind::failed, "{} cannot compress {} bytes", wrapper_.name, raw.size());
    out.resize(out.size() + size);
  }

  [[nodiscard]] std::size_t chunk_size() const override { return 512 << 10; }

  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const override {
    return std::make_unique<Inflater>(wrapper_, std::move(file));
  }

 private:
  std::size_t with_isal(std::string_view raw, char* into, std::size_t room) const {
    struct Context {
      isal_zstream stream;
      std::array<std::uint8_t, ISAL_DEF_LVL3_DEFAULT> tables;
    };
    thread_local const auto context = std::make_unique<Context>();
    isal_zstream& stream = context->stream;
    isal_deflate_stateless_init(&stream);
    stream.level = level_ == 1 ? 1 : ISAL_DEF_MAX_LEVEL;
    stream.level_buf = context->tables.data();
    stream.level_buf_size = context->tables.size();
    stream.gzip_flag = wrapper_.isal_writes;
    stream.end_of_stream = 1;
    stream.next_in = bytes_of(raw.data());
    stream.avail_in = raw.size();
    stream.next_out = bytes_of(into);
    stream.avail_out = room;
    return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
  }

  std::size_t with_libdeflate(std::string_view raw, char* into, std::size_t room) const {
    using Free = decltype([](libdeflate_compressor* compressor) { libdeflate_free_compressor(compressor); });
    thread_local std::array<std::unique_ptr<libdeflate_compressor, Free>, levels.highest + 1> by_level;
    auto& compressor = by_level[level_];
    if (!compressor) compressor.reset(libdeflate_alloc_compressor(level_ == 3 ? 1 : level_));
    if (!compressor) throw std::bad_alloc();
    return wrapper_.libdeflate_compress(compressor.get(), raw.data(), raw.size(), into, room);
  }

  const Wrapper& wrapper_;
  int level_;
};

CodecType codec_with(const Wrapper& wrapper, const std::string& extension) {
  return {wrapper.name, extension, [&wrapper](std::optional<int> level) {
            return std::make_shared<Deflate>(wrapper, levels.choose(wrapper.name, level));
          }};
}

}  // namespace

CodecType gzip_codec() { return codec_with(gzip_wrapper, ".gz"); }
CodecType deflate_codec() { return codec_with(zlib_wrapper, ".deflate"); }

}  // namespace outfall
