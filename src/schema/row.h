#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "base/varint.h"
#include "schema/scalars.h"
#include "schema/type.h"

// A row is a record whose values have been checked against a schema, in a compact form that never leaves the
// process. Its values carry their fields' ids, so it is also a row of any wider schema.
namespace outfall::schema {

// One value of a row. Its type says which member to read.
struct Cell {
  union {
    std::int64_t integer = 0;  // A boolean, int or long; a date's days; a time's microseconds since 1970.
    double real;               // A float or a double.
    const Int128* decimal;     // Times ten to the power of its scale.
    const char* bytes;
    const Cell* cells;
  };
  std::uint32_t size = 0;
  bool is_null = true;

  // Of a string, binary or json.
  [[nodiscard]] std::string_view text() const { return {bytes, size}; }
  // A struct's fields, in its type's order; a list's values; or a map's keys and values, in turn.
  [[nodiscard]] std::span<const Cell> items() const { return {cells, size}; }
};

// A value starts with a varint of its field's id (zero in a list or a map) and, in the lowest bits, one of
// these.
enum class Tag : std::uint8_t {
  null,  // With no id, it also ends a struct, and a row.
  integer,
  real,
  decimal,
  text,
  list,  // A count of four bytes, and that many values.
  structure,
};
inline constexpr int tag_bits = 3;

// Goes through rows that stand side by side.
class RowReader {
 public:
  // Both must outlive it.
  RowReader(const Type& schema, std::string_view rows);

  // A struct of the schema's fields, which lasts until the next call; null after the last row.
  const Cell* next();

 private:
  void note_places(const Type& type);
  Cell* make_cells(std::size_t count);
  void read_value(ByteCursor& rest, Tag tag, const Type* type, Cell& cell);
  // These return what is left. Passed by value, it stays in registers.
  ByteCursor read_list(ByteCursor rest, const Type* type, Cell& cell);
  ByteCursor read_fields(ByteCursor rest, const Type* type, Cell& cell);

  const Type& schema_;
  ByteCursor rest_;
  std::vector<std::uint32_t> places_;  // By a field's id: where it stands in its struct.
  std::vector<std::byte> first_arena_;
  std::pmr::monotonic_buffer_resource arena_;
  Cell row_;
};

}  // namespace outfall::schema
