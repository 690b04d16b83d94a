#include "format/sequence/sequence_format.h"

#include <fmt/core.h>

#include <bit>

#include "base/endian.h"
#include "base/text.h"
#include "base/times.h"
#include "base/varint.h"
#include "codec/hadoop_blocks.h"
#include "format/blocks.h"

namespace outfall {
namespace {

using sequence::Writable;

// In a chunk, a record is its key and its value. Each is a length of four bytes and then its bytes, which
// makes it a BytesWritable already.
constexpr std::size_t length_size = 4;

template <class Write>
void put_part(Buffer& out, Write&& write) {
  const std::size_t at = out.size();
  out.room(length_size);
  out.resize(at + length_size);
  write();
  set_length(out, at, at + length_size);
}

void put_long(std::int64_t number, Buffer& out) {
  const std::uint64_t bytes = htobe64(number);
  out.append({reinterpret_cast<const char*>(&bytes), sizeof bytes});
}

void put_vint(std::size_t number, Buffer& out) {
  if (number <= INT8_MAX) return out.push_back(static_cast<char>(number));
  const auto width = static_cast<int>((std::bit_width(number) + 7) / 8);
  out.push_back(static_cast<char>(sequence::vint_base - width));
  append_big_endian(out, number, width);
}

void put_text(std::string_view text, Buffer& out) {
  put_vint(text.size(), out);
  out.append(text);
}

// Moves a key or a value from a chunk to `out`, as Hadoop serialises it, and returns its size there.
std::size_t move_part(Writable type, std::string_view& chunk, Buffer& out) {
  std::uint32_t length = 0;
  std::memcpy(&length, chunk.data(), sizeof length);
  const std::string_view part = chunk.substr(0, length_size + be32toh(length));
  chunk.remove_prefix(part.size());
  const std::size_t start = out.size();
  if (type == Writable::text) put_vint(part.size() - length_size, out);
  out.append(part.substr(type == Writable::bytes ? 0 : length_size));
  return out.size() - start;
}

class SequenceEncoder final : public BlockEncoder {
 public:
  SequenceEncoder(Writable key, Writable value, Compression compression, bool by_record)
      : key_(key),
        value_(value),
        compression_(std::move(compression)),
        in_blocks_(compression_.codec && !by_record) {}

  [[nodiscard]] std::string header() const override {
    Buffer out;
    out.append(sequence::magic);
    for (const Writable type : {key_, value_}) {
      put_text(fmt::format("{}{}", sequence::writable_package,
                           sequence::writable_classes.at(static_cast<std::size_t>(type))),
               out);
    }
    out.push_back(compression_.codec ? 1 : 0);
    out.push_back(in_blocks_ ? 1 : 0);
    if (compression_.codec)
      put_text(
          std::ranges::find(sequence::codecs, compression_.name, &sequence::HadoopCodec::name)->java_class,
          out);
    append_big_endian(out, 0);  // No metadata.
    out.append(sync_);
    return std::string(out.view());
  }

  void encode(std::string_view chunk, Buffer& out) const override {
    if (!compression_.codec) out.room(chunk.size() + chunk.size() / 4 + length_size + sync_.size());
    append_big_endian(out, sequence::sync_escape);
    out.append(sync_);
    in_blocks_ ? encode_block(chunk, out) : encode_records(chunk, out);
  }

 private:
  void encode_records(std::string_view chunk, Buffer& out) const {
    Buffer value;
    while (!chunk.empty()) {
      const std::size_t at = out.size();
      const std::size_t start = at + 2 * length_size;
      out.room(2 * length_size);
      out.resize(start);
      move_part(key_, chunk, out);
      set_length(out, at + length_size, start);
      value.resize(0);
      move_part(value_, chunk, compression_.codec ? value : out);
      if (compression_.codec) compression_.codec->compress(value.view(), out);
      set_length(out, at, start);
    }
  }

  void encode_block(std::string_view chunk, Buffer& out) const {
    std::array<Buffer, 4> columns;
    auto& [key_lengths, keys, value_lengths, values] = columns;
    values.reserve(chunk.size());
    std::size_t count = 0;
    for (; !chunk.empty(); ++count) {
      put_vint(move_part(key_, chunk, keys), key_lengths);
      put_vint(move_part(value_, chunk, values), value_lengths);
    }
    put_vint(count, out);
    Buffer stored;
    for (const Buffer& column : columns) {
      stored.resize(0);
      if (!column.empty()) compression_.codec->compress(column.view(), stored);
      put_text(stored.view(), out);
    }
  }

  const Writable key_;
  const Writable value_;
  const Compression compression_;
  const bool in_blocks_;
  const std::string sync_ = new_sync_marker();
};

bool is_by_record(const Setting& compression) {
  return compression && compression.choice({"block", "record"}) == 1;
}

Writable key_type_in(const Setting& options) {
  const Setting& key = options["key"];
  const Setting& type = options["key_writable"];
  if (key && !key.is("none"))
    return type ? static_cast<Writable>(type.choice({"bytes", "text", "long"})) : Writable::text;
  if (type) type.refuse("needs a field as `key`");
  return key ? Writable::null : Writable::int64;
}

}  // namespace

std::vector<Option> SequenceFormat::declare() {
  return {
      {.name = "compression", .help = "What the codec compresses: block (the default), or each record"},
      {.name = "key", .help = "The key's field, or none; by default the source's time, in milliseconds"},
      {.name = "key_writable", .help = "The class of that field: text (the default), bytes or long"},
      {.name = "value",
       .help = "The value's field; by default a raw record as it is, and a parsed one as JSON"},
      {.name = "writable", .help = "The value's class: bytes or text; by default bytes for raw records"},
  };
}

SequenceFormat::SequenceFormat(const Setting& options)
    : compression_(options["compression"]),
      key_type_(key_type_in(options)),
      value_(options["value"] ? options["value"].text() : "value"),
      value_given_(options["value"]) {
  static_cast<void>(is_by_record(compression_));
  if (options["key"] && key_type_ != Writable::null) key_.emplace(options["key"].text());
  if (options["writable"]) value_type_ = static_cast<Writable>(options["writable"].choice({"bytes", "text"}));
}

Reads SequenceFormat::reads() const {
  Reads reads{.all = !value_given_};
  if (value_given_) reads.fields.insert(value_.name());
  if (key_) reads.fields.insert(key_->name());
  return reads;
}

void SequenceFormat::check(std::span<const Stream* const> inputs) const {
  if (!value_type_)
    value_type_ = std::ranges::any_of(inputs, &Stream::raw) ? Writable::bytes : Writable::text;
}

void SequenceFormat::check_codec(const Compression& compression, const Setting& place) const {
  if (!compression.codec) {
    if (compression_) compression_.refuse("needs a `codec`");
  } else if (std::ranges::count(sequence::codecs, compression.name, &sequence::HadoopCodec::name) == 0) {
    place.refuse(
        fmt::format("a SequenceFile cannot have {}; choose deflate, gzip, bzip2, snappy, lz4, zstd or lzo",
                    compression.name));
  }
}

void SequenceFormat::write_key(const Tuple& tuple, Buffer& out) {
  if (key_type_ == Writable::null) return;
  if (!key_) return put_long(tuple.origin() != nullptr ? tuple.origin()->time_ms : now_ms(), out);
  const Value& key = key_->of(tuple);
  if (key_type_ != Writable::int64) return key.append_text(out);
  const auto number = key.type() == Value::Type::integer ? key.integer() : parse_integer(key.to_string());
  if (!number)
    throw Failure(fmt::format("its key, field '{}', is not a whole number of 64 bits", key_->name()));
  put_long(*number, out);
}

bool SequenceFormat::write(const Tuple& tuple, Buffer& out) {
  const bool as_json = is_json(tuple.stream());
  if (!as_json && value_.of(tuple).is_null()) {
    if (!tuple.stream().raw) throw Failure(fmt::format("its value, field '{}', is null", value_.name()));
    context_->count("tombstones skipped", 1);
    return false;
  }
  put_part(out, [&] { write_key(tuple, out); });
  put_part(out, [&] {
    if (!as_json) return value_.of(tuple).append_text(out);
    json_.write(tuple, out);
    out.resize(out.size() - 1);  // Its line break.
  });
  return true;
}

std::unique_ptr<BlockEncoder> SequenceFormat::begin_file(const FileStart& file) const {
  return std::make_unique<SequenceEncoder>(key_type_, value_type_.value_or(Writable::bytes), file.compression,
                                           is_by_record(compression_));
}

// Hive ignores keys, and would split a value at its delimiter.
TableClause SequenceFormat::table(const Stream& input, const schema::Type& /*schema*/,
                                  Dialect /*dialect*/) const {
  // Some text has to stand for null, and by default that is \N, which a record may well be.
  constexpr const char* whole_values =
      "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'\n"
      "WITH SERDEPROPERTIES ('serialization.last.column.takes.rest'='true', "
      "'serialization.null.format'='no record is null: 5f0c9a1e7b3d4826')\n"
      "STORED AS SEQUENCEFILE";
  TableClause table{.columns = {column_of({}, value_.name())}, .storage = whole_values, .by_position = true};
  if (is_json(input)) table.remarks.emplace_back("Each value is a JSON object, for get_json_object.");
  return table;
}

}  // namespace outfall
