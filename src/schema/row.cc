#include "schema/row.h"

#include <cstring>

namespace outfall::schema {
namespace {

constexpr std::size_t usual_cells = 4096;
constexpr std::uint32_t nowhere = UINT32_MAX;
constexpr std::uint64_t tag_mask = (1U << tag_bits) - 1;

template <class Number>
[[gnu::always_inline]] inline Number take_number(ByteCursor& bytes) {
  Number number;
  std::memcpy(&number, bytes.bytes(sizeof number).data(), sizeof number);
  return number;
}

}  // namespace

RowReader::RowReader(const Type& schema, std::string_view rows)
    : schema_(schema),
      rest_(rows),
      first_arena_(usual_cells * sizeof(Cell)),
      arena_(first_arena_.data(), first_arena_.size()) {
  note_places(schema);
}

void RowReader::note_places(const Type& type) {
  for (const Type& child : type.children) {
    if (child.id >= places_.size()) places_.resize(child.id + 1, nowhere);
    places_[child.id] = static_cast<std::uint32_t>(&child - type.children.data());
    note_places(child);
  }
}

const Cell* RowReader::next() {
  if (rest_.empty()) return nullptr;
  arena_.release();
  row_.is_null = false;
  rest_ = read_fields(rest_, &schema_, row_);
  return &row_;
}

inline Cell* RowReader::make_cells(std::size_t count) {
  auto* cells = static_cast<Cell*>(arena_.allocate(count * sizeof(Cell), alignof(Cell)));
  std::uninitialized_default_construct_n(cells, count);
  return cells;
}

// With no type, the value is passed over: it is an empty list or object, which has no column yet.
[[gnu::always_inline]] inline void RowReader::read_value(ByteCursor& rest, Tag tag, const Type* type,
                                                         Cell& cell) {
  const auto set_decimal = [&](Int128 number) {
    cell.decimal = new (arena_.allocate(sizeof number, alignof(Int128))) Int128(number);
  };
  cell.is_null = tag == Tag::null;
  switch (tag) {
    case Tag::null:
      return;
    case Tag::integer:
      cell.integer = rest.zigzag();
      // The column may have been widened since the row was made.
      if (type->kind == Kind::float64) cell.real = static_cast<double>(cell.integer);
      if (type->kind == Kind::decimal) set_decimal(cell.integer);
      return;
    case Tag::real:
      cell.real = take_number<double>(rest);
      return;
    case Tag::decimal:
      return set_decimal(take_number<Int128>(rest));
    case Tag::text:
      cell.size = static_cast<std::uint32_t>(rest.varint());
      cell.bytes = rest.bytes(cell.size).data();
      return;
    case Tag::list:
      rest = read_list(rest, type, cell);
      return;
    case Tag::structure:
      rest = read_fields(rest, type, cell);
  }
}

ByteCursor RowReader::read_list(ByteCursor rest, const Type* type, Cell& cell) {
  cell.size = take_number<std::uint32_t>(rest);
  Cell* items = make_cells(cell.size);
  cell.cells = items;
  for (Cell& item : std::span(items, cell.size)) {
    read_value(rest, static_cast<Tag>(rest.varint()), type != nullptr ? type->children.data() : nullptr,
               item);
  }
  return rest;
}

ByteCursor RowReader::read_fields(ByteCursor rest, const Type* type, Cell& cell) {
  cell.size = type != nullptr ? static_cast<std::uint32_t>(type->children.size()) : 0;
  Cell* fields = make_cells(cell.size);
  cell.cells = fields;
  for (std::uint64_t head = rest.varint(); head != 0; head = rest.varint()) {
    const std::uint64_t id = head >> tag_bits;
    const std::uint32_t place = id < places_.size() ? places_[id] : nowhere;
    Cell passed;
    const bool has_column = place < cell.size;
    read_value(rest, static_cast<Tag>(head & tag_mask), has_column ? &type->children[place] : nullptr,
               has_column ? fields[place] : passed);
  }
  return rest;
}

}  // namespace outfall::schema
