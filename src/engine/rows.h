#pragma once

#include "base/varint.h"
#include "outfall/tuple.h"

// Tuples as bytes, each with its source record, for journals and shuffles. docs/ledger.md has the format.
namespace outfall {

void put_text(std::string_view text, Buffer& out);
[[nodiscard]] std::string_view take_text(ByteCursor& frame);

// For one series of rows, all from one block.
class RowPacker {
 public:
  // `with_heads` keeps the `Split::head` of each.
  explicit RowPacker(bool with_heads) : with_heads_(with_heads) {}
  void put(const Tuple& tuple, Buffer& out);

 private:
  bool with_heads_;
  const Split* last_split_ = nullptr;
};

// Adds such a series to a block, which then points into its bytes. A Failure if they are damaged.
void take_rows(ByteCursor rows, Block& block);

}  // namespace outfall
