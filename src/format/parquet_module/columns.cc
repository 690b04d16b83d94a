#include "format/parquet_module/columns.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/checksum.h"

namespace outfall::parquet_module {
namespace {

using schema::Cell;
using schema::Kind;

template <class T>
[[gnu::always_inline]] inline void push(Buffer& buffer, T value) {
  std::memcpy(buffer.room(sizeof value), &value, sizeof value);
  buffer.resize(buffer.size() + sizeof value);
}

[[gnu::always_inline]] inline void add_levels(Column& column, std::int16_t definition,
                                              std::int16_t repetition) {
  push(column.definitions, definition);
  if (column.repeated) push(column.repetitions, repetition);
}

[[gnu::always_inline]] inline void add_value(Column& column, const Cell& cell) {
  switch (column.kind) {
    case Kind::boolean:
      return push(column.values, cell.integer != 0);
    case Kind::int32:
    case Kind::date:
      return push(column.values, static_cast<std::int32_t>(cell.integer));
    case Kind::float32:
      return push(column.values, static_cast<float>(cell.real));
    case Kind::float64:
      return push(column.values, cell.real);
    case Kind::string:
    case Kind::binary:
    case Kind::json:
      return push(column.values, Bytes{cell.size, cell.bytes});
    case Kind::decimal:
      for (int byte = column.width - 1; byte >= 0; --byte)
        column.values.push_back(static_cast<char>(*cell.decimal >> (8 * byte)));
      return;
    default:
      return push(column.values, cell.integer);
  }
}

}  // namespace

int decimal_width(int precision) { return static_cast<int>(std::ceil((precision * std::log2(10) + 1) / 8)); }

double Column::variety() const {
  constexpr std::size_t least_sample = 200;
  std::vector<std::uint64_t> hashes;
  if (kind == Kind::string || kind == Kind::binary || kind == Kind::json) {
    for (const Bytes& text : items_of<Bytes>(values)) hashes.push_back(hash64({text.data, text.size}));
  } else {
    const bool narrow = kind == Kind::int32 || kind == Kind::date || kind == Kind::float32;
    const std::size_t size = kind == Kind::decimal ? width : kind == Kind::boolean ? 1 : narrow ? 4 : 8;
    for (std::size_t at = 0; at < values.size(); at += size)
      hashes.push_back(hash64(values.view().substr(at, size)));
  }
  if (hashes.size() < least_sample) return 0;
  // With a word for each value, under 1% of them meet in one bit by chance.
  std::vector<bool> seen(std::bit_ceil(hashes.size() * 64));
  std::size_t distinct = 0;
  for (const std::uint64_t hash : hashes) {
    auto bit = seen[hash & (seen.size() - 1)];
    distinct += bit ? 0 : 1;
    bit = true;
  }
  return static_cast<double>(distinct) / static_cast<double>(hashes.size());
}

Columns::Columns(const schema::Type& schema) : schema_(schema), root_(make_node(schema, 0)) {}

Columns::Node Columns::make_node(const schema::Type& type, std::int16_t repetition) {
  if (type.kind == Kind::list || type.kind == Kind::map) ++repetition;
  Node node{.kind = type.kind, .first_column = columns_.size(), .repetition = repetition};
  if (type.kind < Kind::list) columns_.push_back({type.kind, decimal_width(type.precision), repetition > 0});
  if (type.kind == Kind::map) node.children.push_back(make_node({.kind = Kind::string}, repetition));
  for (const schema::Type& child : type.children) node.children.push_back(make_node(child, repetition));
  node.end_column = columns_.size();
  return node;
}

// `definition` is that of its parent.
[[gnu::always_inline]] inline void Columns::add(const Node& node, const Cell& cell, std::int16_t definition,
                                                std::int16_t repetition) {
  if (!cell.is_null) ++definition;
  if (node.kind >= Kind::list) return add_group(node, cell, definition, repetition);
  Column& column = columns_[node.first_column];
  add_levels(column, definition, repetition);
  if (!cell.is_null) add_value(column, cell);
}

void Columns::add_group(const Node& node, const Cell& cell, std::int16_t definition,
                        std::int16_t repetition) {
  if (cell.size == 0) {
    for (std::size_t i = node.first_column; i < node.end_column; ++i)
      add_levels(columns_[i], definition, repetition);
  } else if (node.kind == Kind::structure) {
    for (std::size_t i = 0; i < cell.size; ++i) add(node.children[i], cell.cells[i], definition, repetition);
  } else {
    for (std::size_t i = 0; i < cell.size; ++i, repetition = node.repetition) {
      // A key is never null, so it has one level less.
      if (node.kind == Kind::map) add(node.children[0], cell.cells[i++], definition, repetition);
      add(node.children.back(), cell.cells[i], static_cast<std::int16_t>(definition + 1), repetition);
    }
  }
}

void Columns::fill(std::string_view rows) {
  for (Column& column : columns_) {
    for (Buffer* buffer : {&column.definitions, &column.repetitions, &column.values}) buffer->resize(0);
  }
  schema::RowReader reader(schema_, rows);
  while (const Cell* row = reader.next()) add_group(root_, *row, 0, 0);
}

}  // namespace outfall::parquet_module
