#include "format/avro/avro_format.h"

#include <libdeflate.h>
#include <snappy.h>

#include <algorithm>

#include "base/endian.h"
#include "base/text.h"
#include "base/varint.h"
#include "codec/hadoop_blocks.h"
#include "format/avro/schema.h"
#include "format/blocks.h"
#include "schema/row.h"

namespace outfall {
namespace {

using schema::Cell;
using schema::Kind;
using schema::Type;

struct AvroCodec {
  std::string_view ours;
  std::string_view name;
  // Of the wrapper that our codec puts around its data, and Avro does not.
  std::size_t head = 0;
  std::size_t tail = 0;
};

constexpr auto codecs = std::to_array<AvroCodec>({{"none", "null"},
                                                  {"deflate", "deflate", 2, 4},
                                                  {"gzip", "deflate", 10, 8},
                                                  {"snappy", "snappy"},
                                                  {"zstd", "zstandard"},
                                                  {"bzip2", "bzip2"}});

[[gnu::always_inline]] inline void put_bytes(std::string_view bytes, Buffer& out) {
  put_zigzag(static_cast<std::int64_t>(bytes.size()), out);
  out.append(bytes);
}

template <class Real>
void put_real(Real real, Buffer& out) {
  out.append({reinterpret_cast<const char*>(&real), sizeof real});
}

// In two's complement, highest byte first, and as short as it can be.
void put_decimal(schema::Int128 number, Buffer& out) {
  int size = 1;
  for (schema::Int128 rest = (number < 0 ? ~number : number) >> 7; rest != 0; rest >>= 8) ++size;
  put_zigzag(size, out);
  while (size-- > 0) out.push_back(static_cast<char>(number >> (8 * size)));
}

void put_nested(const Type& type, std::span<const Cell> items, Buffer& out);

// As a branch of ["null", TYPE].
[[gnu::always_inline]] inline void put_cell(const Type& type, const Cell& cell, Buffer& out) {
  out.push_back(cell.is_null ? 0 : 2);
  if (cell.is_null) return;
  switch (type.kind) {
    case Kind::boolean:
      return out.push_back(static_cast<char>(cell.integer));
    case Kind::int32:
    case Kind::int64:
    case Kind::date:
    case Kind::timestamp:
    case Kind::datetime:
      return put_zigzag(cell.integer, out);
    case Kind::float32:
      return put_real(static_cast<float>(cell.real), out);
    case Kind::float64:
      return put_real(cell.real, out);
    case Kind::string:
    case Kind::binary:
    case Kind::json:
      return put_bytes(cell.text(), out);
    case Kind::decimal:
      return put_decimal(*cell.decimal, out);
    case Kind::list:
    case Kind::map:
    case Kind::structure:
      return put_nested(type, cell.items(), out);
  }
}

void put_nested(const Type& type, std::span<const Cell> items, Buffer& out) {
  if (type.kind == Kind::structure) {
    for (std::size_t i = 0; i < items.size(); ++i) put_cell(type.children[i], items[i], out);
    return;
  }
  const bool is_map = type.kind == Kind::map;
  if (!items.empty()) put_zigzag(std::ssize(items) / (is_map ? 2 : 1), out);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (is_map) put_bytes(items[i++].text(), out);
    put_cell(type.children[0], items[i], out);
  }
  out.push_back(0);
}

class AvroEncoder final : public BlockEncoder {
 public:
  explicit AvroEncoder(FileStart file)
      : file_(std::move(file)),
        codec_(*std::ranges::find(codecs, file_.compression.name, &AvroCodec::ours)) {}

  [[nodiscard]] std::string header() const override {
    Buffer out;
    out.append(avro_magic);
    put_zigzag(2, out);
    put_bytes("avro.schema", out);
    put_bytes(avro::schema_text(*file_.schema), out);
    put_bytes("avro.codec", out);
    put_bytes(codec_.name, out);
    out.push_back(0);
    out.append(sync_);
    return std::string(out.view());
  }

  void encode(std::string_view chunk, Buffer& out) const override {
    Buffer raw;
    raw.reserve(chunk.size() + chunk.size() / 4);
    std::int64_t count = 0;
    for (schema::RowReader rows(*file_.schema, chunk); const Cell* row = rows.next(); ++count)
      put_nested(*file_.schema, row->items(), raw);
    Buffer compressed;
    const std::string_view stored = compress(raw.view(), compressed);
    constexpr std::size_t framing = 20 + sync_marker_size;
    out.room(stored.size() + framing);
    put_zigzag(count, out);
    put_bytes(stored, out);
    out.append(sync_);
  }

 private:
  std::string_view compress(std::string_view raw, Buffer& out) const {
    if (!file_.compression.codec) return raw;
    if (codec_.ours == "snappy") {
      std::size_t size = 0;
      snappy::RawCompress(raw.data(), raw.size(), out.room(snappy::MaxCompressedLength(raw.size())), &size);
      out.resize(size);
      append_big_endian(out, libdeflate_crc32(0, raw.data(), raw.size()));
    } else {
      file_.compression.codec->compress(raw, out);
    }
    return out.view().substr(codec_.head, out.size() - codec_.head - codec_.tail);
  }

  const FileStart file_;
  const AvroCodec codec_;
  const std::string sync_ = new_sync_marker();
};

// Hive would take microseconds for milliseconds.
Type with_times_as_numbers(Type type) {
  if (type.kind == Kind::timestamp || type.kind == Kind::datetime) type.kind = Kind::int64;
  for (Type& child : type.children) child = with_times_as_numbers(std::move(child));
  return type;
}

// Hive puts its columns' names in lower case, and then would not find a field that has a capital.
std::string schema_property(const std::vector<Type>& columns) {
  return "'avro.schema.literal'=" + sql_text(avro::schema_text({.children = columns}));
}

}  // namespace

void AvroFormat::check_codec(const Compression& compression, const Setting& place) const {
  if (std::ranges::count(codecs, compression.name, &AvroCodec::ours) == 0)
    place.refuse("Avro has no " + compression.name + " codec; choose deflate, snappy, zstd or bzip2");
}

std::unique_ptr<BlockEncoder> AvroFormat::begin_file(const FileStart& file) const {
  return std::make_unique<AvroEncoder>(file);
}

TableClause AvroFormat::table(const Stream& /*input*/, const Type& schema, Dialect dialect) const {
  if (dialect == Dialect::spark) return {.columns = schema.children, .storage = "USING avro"};
  TableClause table{with_times_as_numbers(schema).children, "STORED AS AVRO"};
  const std::string text = to_text(schema);
  if (text != lower_case(text)) table.property_of = schema_property;
  if (table.columns != schema.children)
    table.remarks = {
        "Times are bigint microseconds since 1970, as Hive reads only Avro's milliseconds as times."};
  return table;
}

}  // namespace outfall
