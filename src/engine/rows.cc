#include "engine/rows.h"

#include <bit>

#include "outfall/spout.h"

namespace outfall {
namespace {

// Stored as numbers.
enum OriginKind : std::uint8_t { no_origin, same_split, new_split, new_split_with_head };
// Added to the type of a text that lies within its source record, and is stored as a place in that.
constexpr std::uint8_t within_origin = 8;

void put_origin(const Origin* origin, const Split*& last_split, bool with_heads, Buffer& out) {
  if (origin == nullptr) return out.push_back(no_origin);
  const bool same = std::exchange(last_split, origin->split) == origin->split;
  const bool headed = !same && with_heads && origin->split->head();
  out.push_back(static_cast<char>(same ? same_split : headed ? new_split_with_head : new_split));
  if (!same) put_text(origin->split->source(), out), put_text(origin->split->name(), out);
  if (headed) put_text(*origin->split->head(), out);
  put_zigzag(origin->position, out);
  put_zigzag(origin->time_ms, out);
  put_text(origin->bytes, out);
}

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

SplitPtr take_split(ByteCursor& rows, bool headed) {
  std::string source(take_text(rows));
  auto split = std::make_shared<Split>(std::move(source), std::string(take_text(rows)), std::nullopt);
  if (!headed) return split;
  return std::make_shared<Split>(*split, split->name(), std::make_shared<std::string>(take_text(rows)));
}

}  // namespace

void put_text(std::string_view text, Buffer& out) {
  put_varint(text.size(), out);
  out.append(text);
}

std::string_view take_text(ByteCursor& frame) { return frame.bytes(frame.varint()); }

void RowPacker::put(const Tuple& tuple, Buffer& out) {
  put_origin(tuple.origin(), last_split_, with_heads_, out);
  const std::string_view record = tuple.origin() != nullptr ? tuple.origin()->bytes : std::string_view();
  for (const Value& value : tuple.values()) put_value(value, record, out);
}

void take_rows(ByteCursor rows, Block& block) {
  const std::size_t width = block.stream().fields.size();
  SplitPtr split;
  while (!rows.empty()) {
    const std::uint64_t kind = rows.varint();
    if (kind >= new_split) block.hold(split = take_split(rows, kind == new_split_with_head));
    if (kind != no_origin && !split) throw Failure("no split");
    const Origin* origin =
        kind == no_origin ? nullptr
                          : block.keep(Origin{split.get(), rows.zigzag(), rows.zigzag(), take_text(rows)});
    Value* values = block.add(origin);
    for (std::size_t i = 0; i < width; ++i)
      values[i] = take_value(rows, origin != nullptr ? origin->bytes : std::string_view());
  }
}

}  // namespace outfall
