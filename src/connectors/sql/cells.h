#pragma once

#include <memory>

#include "outfall/tuple.h"

namespace outfall::sql {

struct Cell {
  std::string_view field;
  Value value;             // A number of a record's that is no 64-bit integer is its JSON text.
  bool is_member = false;  // Of a record that names its own fields.
};

// Takes the tuples of a journal apart.
class CellReader {
 public:
  // Only these fields count, unless there are none.
  explicit CellReader(const std::vector<std::string>& chosen);
  ~CellReader();

  // Whether a tuple's cells are just its fields.
  [[nodiscard]] bool reads_as_is(const Stream& stream) const;
  // The result lasts until the next call, and its values as long as the tuple and `arena`. May throw a
  // Failure.
  [[nodiscard]] std::span<const Cell> read(const Tuple& tuple, Block& arena);

 private:
  struct Parser;

  void read_record(std::string_view json, Block& arena);

  const std::vector<std::string>& chosen_;
  std::vector<Cell> cells_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace outfall::sql
