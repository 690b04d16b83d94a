#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "base/endian.h"
#include "codec/lzo_plugin/lzo.h"

// A file is the magic, a header, blocks and a zero. A block is its raw length, its stored length, the
// checksums that the header's flags ask for, and its bytes, which are raw if the lengths are equal.
namespace outfall {
namespace {

constexpr std::string_view magic("\x89LZO\0\r\n\x1a\n", 9);

namespace flag {
constexpr std::uint32_t raw_adler = 0x1;
constexpr std::uint32_t stored_adler = 0x2;
constexpr std::uint32_t extra_field = 0x40;
constexpr std::uint32_t raw_crc = 0x100;
constexpr std::uint32_t stored_crc = 0x200;
constexpr std::uint32_t multipart = 0x400;
constexpr std::uint32_t filter = 0x800;
constexpr std::uint32_t header_crc = 0x1000;
}  // namespace flag

std::uint32_t adler32(std::string_view bytes) {
  return isal_adler32(1, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::uint32_t crc32(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::uint32_t big_endian_at(std::string_view bytes, std::size_t at) {
  return big_endian(bytes.substr(at, 4));
}

class LzopDecoder final : public BlockDecoder {
 public:
  explicit LzopDecoder(StoredBytes input) : BlockDecoder(std::move(input)) {}

 private:
  bool next_block(Buffer& raw) override {
    if (!flags_) {
      if (input_.at_end()) return false;
      flags_ = take_header();
    }
    const std::size_t raw_size = take_length();
    if (raw_size == 0) {
      flags_.reset();
      return true;
    }
    const std::size_t stored_size = take_length();
    const auto adler = take_checksum(flag::raw_adler);
    const auto crc = take_checksum(flag::raw_crc);
    if (stored_size == raw_size) {
      raw.append(input_.take(stored_size));
    } else {
      // lzop writes these only beside those of the raw bytes, which cover the same damage.
      take_checksum(flag::stored_adler);
      take_checksum(flag::stored_crc);
      if (Lzo(1).decompress(input_.take(stored_size), raw.room(raw_size), raw_size) != raw_size) {
        input_.damaged("a block does not decode");
      }
      raw.resize(raw_size);
    }
    if ((adler && adler != adler32(raw.view())) || (crc && crc != crc32(raw.view()))) {
      input_.damaged("a block does not match its checksum");
    }
    return true;
  }

  std::optional<std::uint32_t> take_checksum(std::uint32_t kind) {
    if (!(*flags_ & kind)) return {};
    return input_.take_big_endian();
  }

  // Returns its flags.
  std::uint32_t take_header() {
    constexpr std::size_t flags_at = 8;
    constexpr std::size_t size_before_name = 25;
    if (input_.take(magic.size()) != magic)
      input_.damaged("a header is wrong, so it may be in another format");
    std::string header(input_.take(size_before_name));
    const std::uint32_t flags = big_endian_at(header, flags_at);
    if (flags & (flag::extra_field | flag::multipart | flag::filter)) {
      input_.damaged(
          "it asks for a filter, an extra field or several parts, which Hadoop does not read either");
    }
    header += input_.take(static_cast<std::uint8_t>(header.back()));
    if (input_.take_big_endian() != (flags & flag::header_crc ? crc32(header) : adler32(header))) {
      input_.damaged("a header does not match its checksum");
    }
    return flags;
  }

  std::optional<std::uint32_t> flags_;  // Empty between members.
};

class Lzop final : public Codec {
 public:
  explicit Lzop(int level) : lzo_(level) {}

  [[nodiscard]] std::string header() const override {
    Buffer out;
    out.append(magic);
    // The versions are old enough for every Java reader.
    append_big_endian(out, 0x1010, 2);  // Of lzop.
    append_big_endian(out, 0x2050, 2);  // Of the library.
    append_big_endian(out, 0x0940, 2);  // Needed to read the file.
    append_big_endian(out, 1, 1);       // The method, LZO1X, whose levels all decode alike.
    append_big_endian(out, 5, 1);       // Its level.
    append_big_endian(out, flag::raw_adler);
    append_big_endian(out, 0100644);  // The file's mode.
    append_big_endian(out, 0, 8);     // No time.
    append_big_endian(out, 0, 1);     // No name.
    append_big_endian(out, adler32(out.view().substr(magic.size())));
    return std::string(out.view());
  }

  [[nodiscard]] std::string trailer() const override { return {0, 0, 0, 0}; }

  void compress(std::string_view raw, Buffer& out) const override {
    while (!raw.empty()) {
      const std::string_view block = take_block(raw, lzo_.block_size());
      append_big_endian(out, block.size());
      const std::size_t length_at = out.size();
      append_big_endian(out, 0);
      append_big_endian(out, adler32(block));
      const std::size_t start = out.size();
      lzo_.compress(block, out);
      if (out.size() - start >= block.size()) {
        out.resize(start);
        out.append(block);
      }
      set_length(out, length_at, start);
    }
  }

  [[nodiscard]] std::size_t chunk_size() const override { return 6 * lzo_.block_size(); }

  [[nodiscard]] std::string index_suffix() const override { return ".index"; }

  void index(std::string_view chunk, std::uint64_t offset, Buffer& out) const override {
    constexpr std::size_t block_header_size = 12;
    for (std::size_t at = 0; at < chunk.size(); at += block_header_size + big_endian_at(chunk, at + 4)) {
      append_big_endian(out, offset + at, 8);
    }
  }

  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const override {
    return std::make_unique<LzopDecoder>(StoredBytes("lzop", std::move(file)));
  }

 private:
  Lzo lzo_;
};

}  // namespace

std::shared_ptr<const Codec> make_lzop(int level) { return std::make_shared<Lzop>(level); }

}  // namespace outfall
