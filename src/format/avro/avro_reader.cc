#include <fmt/core.h>
#include <libdeflate.h>
#include <snappy.h>

#include "base/endian.h"
#include "codec/decoder.h"
#include "codec/hadoop_blocks.h"
#include "codec/xz.h"
#include "format/avro/avro_format.h"
#include "format/avro/decoder.h"
#include "format/blocks.h"

namespace outfall {
namespace {

enum class Decoded : std::uint8_t { done, needs_room, damaged };

// For libraries that decode a block whole. `size` is the room, and then what was used of it.
using Decode = Decoded (*)(std::string_view stored, char* into, std::size_t& size);

Decoded inflate(std::string_view stored, char* into, std::size_t& size) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  const libdeflate_result result =
      libdeflate_deflate_decompress(state.get(), stored.data(), stored.size(), into, size, &size);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return Decoded::needs_room;
  return result == LIBDEFLATE_SUCCESS ? Decoded::done : Decoded::damaged;
}

Decoded unsnappy(std::string_view stored, char* into, std::size_t& size) {
  const std::size_t room = size;
  const std::string_view data = stored.substr(0, stored.size() - std::min<std::size_t>(stored.size(), 4));
  if (!snappy::GetUncompressedLength(data.data(), data.size(), &size)) return Decoded::damaged;
  if (size > room) return Decoded::needs_room;
  if (!snappy::RawUncompress(data.data(), data.size(), into)) return Decoded::damaged;
  Buffer checksum;
  append_big_endian(checksum, libdeflate_crc32(0, into, size));
  return stored.ends_with(checksum.view()) ? Decoded::done : Decoded::damaged;
}

class AvroFileReader final : public PieceReader {
 public:
  AvroFileReader(std::unique_ptr<Reader> file, const Registry& registry) : file_("Avro", std::move(file)) {
    if (file_.take(avro_magic.size()) != avro_magic) file_.damaged("it does not start as an Avro file does");
    std::string codec = "null";
    while (const std::int64_t count = take_long()) {
      if (count < 0) take_long();
      for (std::int64_t left = count; left != 0; left += count < 0 ? 1 : -1) {
        const std::string key(take_sized());
        const std::string_view value = take_sized();
        if (key == "avro.codec") codec = value;
        if (key == "avro.schema") read_schema(value);
      }
    }
    if (root_ == nullptr) file_.damaged("it has no schema");
    sync_ = file_.take(sync_marker_size);
    choose_codec(codec, registry);
  }

 private:
  std::int64_t take_long() {
    constexpr std::size_t longest = 10;
    const std::string_view bytes = file_.peek(longest);
    if (bytes.empty()) file_.cut_off();
    ByteCursor rest(bytes);
    const std::int64_t number = rest.zigzag();
    file_.skip(bytes.size() - rest.rest().size());
    return number;
  }

  std::size_t take_size() {
    const auto size = static_cast<std::size_t>(take_long());
    if (size > largest_container_block) refuse_large_block();
    return size;
  }

  std::string_view take_sized() { return file_.take(take_size()); }

  void read_schema(std::string_view text) {
    try {
      root_ = &schemas_.parse(text);
    } catch (const Failure& failure) {
      file_.damaged(fmt::format("its schema is wrong, as {}", failure.what()));
    }
  }

  void choose_codec(const std::string& name, const Registry& registry) {
    if (name == "zstandard" || name == "bzip2") {
      codec_ = decompress_by(name == "bzip2" ? name : "zstd", registry);
    } else if (name == "xz") {
      codec_ = decompress_xz;
    } else if (name == "deflate" || name == "snappy") {
      decode_ = name == "deflate" ? inflate : unsnappy;
    } else if (name != "null") {
      throw Failure("its codec is none that Avro specifies");
    }
  }

  std::string_view decompress(std::string_view stored) {
    if (codec_) decompress_block(codec_, stored, raw_);
    if (decode_ == nullptr) return codec_ ? raw_.view() : stored;
    for (std::size_t room = std::max(raw_.capacity(), 4 * stored.size() + 1024);; room *= 2) {
      raw_.resize(0);
      std::size_t size = room = std::min(room, largest_container_block);
      const Decoded result = decode_(stored, raw_.room(room), size);
      if (result == Decoded::damaged) file_.damaged("a block does not decode");
      if (result == Decoded::done) return {raw_.data(), size};
      if (room == largest_container_block) refuse_large_block();
    }
  }

  void take_block() {
    records_left_ = take_long();
    const std::size_t size = take_size();
    const std::string_view block = file_.take(size + sync_marker_size);
    if (records_left_ < 0 || !block.ends_with(sync_)) file_.damaged("a block lacks its sync marker");
    block_ = ByteCursor(decompress(block.substr(0, size)));
    json_left_ = avro::most_json_for(block_.rest().size());
  }

  bool next_piece(Buffer& out) override {
    constexpr std::size_t piece_size = 256 << 10;
    if (records_left_ == 0) {
      if (!block_.empty()) file_.damaged("a block holds more than its records");
      if (file_.at_end()) return false;
      take_block();
    }
    for (; records_left_ > 0 && out.size() < piece_size; --records_left_) {
      const std::size_t start = out.size();
      avro::append_as_json(*root_, block_, json_left_, out);
      out.push_back('\n');
      if (out.size() - start > json_left_) file_.damaged("a block holds far more records than bytes");
      json_left_ -= out.size() - start;
    }
    return true;
  }

  StoredBytes file_;
  avro::Schemas schemas_;
  const avro::Node* root_ = nullptr;
  std::string sync_;
  // At most one of these two is set.
  Decompress codec_;
  Decode decode_ = nullptr;
  Buffer raw_;
  ByteCursor block_{{}};
  std::int64_t records_left_ = 0;
  std::size_t json_left_ = 0;
};

}  // namespace

std::unique_ptr<Reader> read_avro_file(const StoredFile& file, const Registry& registry) {
  return std::make_unique<AvroFileReader>(file.open(0), registry);
}

}  // namespace outfall
