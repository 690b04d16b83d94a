#include "engine/rows.h"

#include <bit>

#include "base/checksum.h"
#include "outfall/spout.h"

namespace outfall {
namespace {

// Stored as numbers.
enum OriginKind : std::uint8_t { no_origin, same_split, new_split, same_origin };
// Added to the type of a text that lies within its source record, and is stored as a place in that.
constexpr std::uint8_t within_origin = 8;

void put_value(const Value& value, std::string_view record, Buffer& out) {
  const auto type = static_cast<char>(value.type());
  const std::string_view bytes = value.bytes();
  const std::size_t start =
      reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(record.data());
  if (value.has_text() && start < record.size() && bytes.size() <= record.size() - start) {
    out.push_back(static_cast<char>(type | within_origin));
    put_varint(start, out);
    return put_varint(bytes.size(), out);
  }
  out.push_back(type);
  if (value.has_text()) return put_text(bytes, out);
  if (value.type() == Value::Type::real) return put_varint(std::bit_cast<std::uint64_t>(value.real()), out);
  if (value.type() == Value::Type::integer) return put_zigzag(value.integer(), out);
  if (value.type() == Value::Type::boolean) out.push_back(static_cast<char>(value.boolean()));
}

Value take_value(ByteCursor& frame, std::string_view record) {
  const auto tag = static_cast<std::uint8_t>(frame.varint());
  const auto text = [&] {
    if ((tag & within_origin) == 0) return take_text(frame);
    ByteCursor place(record);
    place.bytes(frame.varint());
    return place.bytes(frame.varint());
  };
  switch (static_cast<Value::Type>(tag & ~within_origin)) {
    case Value::Type::null:
      return {};
    case Value::Type::boolean:
      return frame.varint() != 0;
    case Value::Type::integer:
      return frame.zigzag();
    case Value::Type::real:
      return std::bit_cast<double>(frame.varint());
    case Value::Type::text:
      return text();
    case Value::Type::json:
      return Value::json(text());
  }
  throw Failure("unknown type");
}

}  // namespace

void put_text(std::string_view text, Buffer& out) {
  put_varint(text.size(), out);
  out.append(text);
}

std::string_view take_text(ByteCursor& frame) { return frame.bytes(frame.varint()); }

void RowPacker::put(const Tuple& tuple, Buffer& out) {
  const Origin* origin = tuple.origin();
  if (origin == nullptr) {
    out.push_back(no_origin);
    record_ = {};
  } else if (sparing_ && origin == last_origin_) {
    out.push_back(same_origin);
  } else {
    put_origin(*origin, out);
  }
  last_origin_ = origin;
  for (const Value& value : tuple.values()) put_value(value, record_, out);
}

void RowPacker::put_origin(const Origin& origin, Buffer& out) {
  const bool same = std::exchange(last_split_, origin.split) == origin.split;
  out.push_back(static_cast<char>(same ? same_split : new_split));
  if (!same) put_text(origin.split->source(), out), put_text(origin.split->name(), out);
  put_zigzag(origin.position, out);
  put_zigzag(origin.time_ms, out);
  record_ = sparing_ && is_large_repeat(origin) ? std::string_view() : origin.bytes;
  put_text(record_, out);
}

bool RowPacker::is_large_repeat(const Origin& origin) {
  constexpr std::size_t large = 1024;
  if (origin.bytes.size() <= large) return false;
  const auto record = std::tuple(origin.bytes.data(), origin.position, hash64(origin.split->name()));
  return std::exchange(last_large_, record) == record;
}

void take_rows(ByteCursor rows, Block& block) {
  const std::size_t width = block.stream().fields.size();
  SplitPtr split;
  const Origin* origin = nullptr;
  while (!rows.empty()) {
    const std::uint64_t kind = rows.varint();
    if (kind == new_split) {
      std::string source(take_text(rows));
      split = std::make_shared<Split>(std::move(source), std::string(take_text(rows)), std::nullopt);
      block.hold(split);
    }
    if (kind == no_origin) {
      origin = nullptr;
    } else if (!split) {
      throw Failure("no split");
    } else if (kind != same_origin) {
      origin = block.keep(Origin{split.get(), rows.zigzag(), rows.zigzag(), take_text(rows)});
    }
    Value* values = block.add(origin);
    for (std::size_t i = 0; i < width; ++i)
      values[i] = take_value(rows, origin != nullptr ? origin->bytes : std::string_view());
  }
}

}  // namespace outfall
