#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schema/row.h"

namespace outfall::parquet_module {

// As parquet::ByteArray, whose header is slow to compile.
struct Bytes {
  std::uint32_t size;
  const char* data;
};

// The bytes of a decimal in a file.
[[nodiscard]] int decimal_width(int precision);

// One of Parquet's columns, with a level for each value, null and empty list.
struct Column {
  schema::Kind kind;
  int width = 0;  // Of a decimal.
  bool repeated = false;
  Buffer definitions;  // Of int16_t.
  Buffer repetitions;  // The same, if it is repeated.
  Buffer values;       // Those that are not null: bool, a number, Bytes, or a decimal's bytes, highest first.

  // The share of its values that differ from all before them; zero if they are too few to tell.
  [[nodiscard]] double variety() const;
};

template <class T>
[[nodiscard]] std::span<const T> items_of(const Buffer& buffer) {
  return {reinterpret_cast<const T*>(buffer.view().data()), buffer.size() / sizeof(T)};
}

// Takes rows apart into columns. Every field is optional, and lists and maps have Parquet's three levels.
class Columns {
 public:
  // The schema must outlive it.
  explicit Columns(const schema::Type& schema);

  // In place of what they held. Text points into `rows`.
  void fill(std::string_view rows);
  [[nodiscard]] const std::vector<Column>& all() const { return columns_; }

 private:
  struct Node {
    schema::Kind kind;
    std::size_t first_column = 0;
    std::size_t end_column = 0;
    std::int16_t repetition = 0;  // Of a list's or a map's items after the first.
    std::vector<Node> children;   // A map's are its key and its value.
  };

  Node make_node(const schema::Type& type, std::int16_t repetition);
  void add(const Node& node, const schema::Cell& cell, std::int16_t definition, std::int16_t repetition);
  void add_group(const Node& node, const schema::Cell& cell, std::int16_t definition,
                 std::int16_t repetition);

  const schema::Type& schema_;
  std::vector<Column> columns_;
  Node root_;
};

}  // namespace outfall::parquet_module
