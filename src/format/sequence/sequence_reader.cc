#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/endian.h"
#include "base/varint.h"
#include "codec/decoder.h"
#include "format/blocks.h"
#include "format/sequence/sequence_format.h"

namespace outfall {
namespace {

using sequence::Writable;

std::uint64_t take_big_endian(ByteCursor& data, std::size_t width) { return big_endian(data.bytes(width)); }

std::int64_t take_vlong(ByteCursor& data) {
  constexpr int negative_base = sequence::vint_base - 8;
  const std::int64_t first = static_cast<std::int64_t>(take_big_endian(data, 1) ^ 0x80) - 0x80;
  if (first >= sequence::vint_base) return first;
  const bool negative = first < negative_base;
  const std::uint64_t number =
      take_big_endian(data, (negative ? negative_base : sequence::vint_base) - first);
  return static_cast<std::int64_t>(negative ? ~number : number);
}

Value take_writable(Writable type, ByteCursor& data) {
  switch (type) {
    case Writable::bytes:
      return data.bytes(take_big_endian(data, 4));
    case Writable::text:
      return data.bytes(take_vlong(data));
    case Writable::int64:
      return take_big_endian(data, 8);
    case Writable::int32:
      return static_cast<std::int32_t>(take_big_endian(data, 4));
    case Writable::vint:
    case Writable::vlong:
      return take_vlong(data);
    case Writable::boolean:
      return take_big_endian(data, 1) != 0;
    case Writable::float32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(take_big_endian(data, 4)));
    case Writable::float64:
      return std::bit_cast<double>(take_big_endian(data, 8));
    default:
      return {};
  }
}

class SequenceFileReader final : public PieceReader {
 public:
  SequenceFileReader(std::unique_ptr<Reader> file, const Registry& registry)
      : file_("SequenceFile", std::move(file)) {
    if (file_.take(sequence::magic.size()) != sequence::magic)
      file_.damaged("it does not start as a SequenceFile of version 6 does");
    key_ = take_class();
    value_ = take_class();
    const bool compressed = file_.take_big_endian(1) != 0;
    in_blocks_ = file_.take_big_endian(1) != 0;
    if (in_blocks_ && !compressed) file_.damaged("it has blocks but no codec");
    if (compressed) {
      const std::string_view name = take_sized();
      const auto* found = std::ranges::find(sequence::codecs, name, &sequence::HadoopCodec::java_class);
      if (found == sequence::codecs.end()) refuse_class(name);
      codec_ = decompress_by(found->name, registry);
    }
    for (std::uint64_t texts = 2 * std::uint64_t{file_.take_big_endian()}; texts > 0; --texts) take_sized();
    sync_ = file_.take(sync_marker_size);
  }

 private:
  [[noreturn]] static void refuse_class(std::string_view name) {
    constexpr std::size_t longest = 200;
    Buffer quoted;
    Value(name.substr(0, longest)).append_json(quoted);
    throw Failure(fmt::format("it needs the Java class {}; read it with `hdfs dfs -text`", quoted.view()));
  }

  static std::size_t checked(std::uint64_t size) {
    if (size > largest_container_block) refuse_large_block();
    return size;
  }

  std::size_t take_size() {
    constexpr std::size_t longest = 9;
    const std::string_view bytes = file_.peek(longest);
    if (bytes.empty()) file_.cut_off();
    ByteCursor rest(bytes);
    const std::size_t size = checked(take_vlong(rest));
    file_.skip(bytes.size() - rest.rest().size());
    return size;
  }

  std::string_view take_sized() { return file_.take(take_size()); }

  Writable take_class() {
    const std::string_view name = take_sized();
    const auto& classes = sequence::writable_classes;
    const auto* found = name.starts_with(sequence::writable_package)
                            ? std::ranges::find(classes, name.substr(sequence::writable_package.size()))
                            : classes.end();
    if (found == classes.end()) refuse_class(name);
    return static_cast<Writable>(found - classes.begin());
  }

  bool next_piece(Buffer& out) override {
    if (file_.at_end()) return false;
    const std::uint32_t length = file_.take_big_endian();
    if (length == sequence::sync_escape) {
      if (file_.take(sync_marker_size) != sync_) file_.damaged("a sync marker is wrong");
      if (in_blocks_ && !file_.at_end()) read_block(out);
    } else {
      if (in_blocks_) file_.damaged("a block lacks its sync marker");
      read_record(checked(length), out);
    }
    return true;
  }

  void read_record(std::size_t length, Buffer& out) {
    const std::size_t key_length = file_.take_big_endian();
    ByteCursor record(file_.take(length));
    const std::string_view key = record.bytes(key_length);
    if (codec_) decompress_block(codec_, record.rest(), columns_[0]);
    print(key, codec_ ? columns_[0].view() : record.rest(), out);
  }

  void read_block(Buffer& out) {
    const std::size_t count = take_size();
    for (Buffer& column : columns_) decompress_block(codec_, take_sized(), column);
    ByteCursor key_lengths(columns_[0].view());
    ByteCursor keys(columns_[1].view());
    ByteCursor value_lengths(columns_[2].view());
    ByteCursor values(columns_[3].view());
    for (std::size_t i = 0; i < count; ++i)
      print(keys.bytes(take_vlong(key_lengths)), values.bytes(take_vlong(value_lengths)), out);
    if (!key_lengths.empty() || !values.empty()) file_.damaged("a block holds more than its records");
  }

  void print(std::string_view key, std::string_view value, Buffer& out) const {
    const auto append = [&](Writable type, std::string_view bytes, char end) {
      ByteCursor data(bytes);
      take_writable(type, data).append_text(out);
      if (!data.empty()) file_.damaged("a record is longer than what it holds");
      out.push_back(end);
    };
    if (key_ != Writable::int64 && key_ != Writable::null) append(key_, key, '\t');
    append(value_, value, '\n');
  }

  StoredBytes file_;
  Writable key_;
  Writable value_;
  bool in_blocks_;
  Decompress codec_;
  std::string sync_;
  std::array<Buffer, 4> columns_;
};

}  // namespace

std::unique_ptr<Reader> read_sequence_file(const StoredFile& file, const Registry& registry) {
  return std::make_unique<SequenceFileReader>(file.open(0), registry);
}

}  // namespace outfall
