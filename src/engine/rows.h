#pragma once

#include <tuple>

#include "base/varint.h"
#include "outfall/tuple.h"

// Tuples as bytes, each with its source record, for journals and shuffles. docs/ledger.md has the format.
namespace outfall {

void put_text(std::string_view text, Buffer& out);
[[nodiscard]] std::string_view take_text(ByteCursor& frame);

// Writes series of rows, each from one block.
class RowPacker {
 public:
  // With `sparing`, a source record that has become many tuples is not repeated for each: neighbours share
  // it, and a large one's bytes are left out of later series.
  explicit RowPacker(bool sparing) : sparing_(sparing) {}

  void begin_series() { last_split_ = nullptr, last_origin_ = nullptr; }
  void put(const Tuple& tuple, Buffer& out);

 private:
  void put_origin(const Origin& origin, Buffer& out);
  [[nodiscard]] bool is_large_repeat(const Origin& origin);

  bool sparing_;
  const Split* last_split_ = nullptr;
  const Origin* last_origin_ = nullptr;
  std::string_view record_;  // As it was written.
  std::tuple<const char*, std::int64_t, std::uint64_t> last_large_;
};

// Adds such a series to a block, which then points into its bytes. A Failure if they are damaged.
void take_rows(ByteCursor rows, Block& block);

}  // namespace outfall
