#pragma once

#include "base/varint.h"
#include "format/avro/schema.h"
#include "format/wanted.h"
#include "outfall/tuple.h"

namespace outfall::avro {

// Where the values of fields that are asked for by name go.
struct Picks {
  const Wanted& wanted;
  Value* values;  // By slot. They point into the datum or the arena.
  Block& arena;
};

// The most JSON that so many bytes may stand for. Without a limit, a few could hold a trillion nulls.
[[nodiscard]] inline std::size_t most_json_for(std::size_t bytes) { return (1 << 20) + 128 * bytes; }

// Takes the index of a union's branch off the front. Any other node is its own branch.
[[nodiscard]] const Node& take_branch(const Node& node, ByteCursor& data);

// Takes one datum off the front, and appends it as plain JSON: a union is its value, and other types are as
// in a record's field `__record`. A Failure if it is not of that schema, or its JSON would pass `most_bytes`.
void append_as_json(const Node& node, ByteCursor& data, std::size_t most_bytes, Buffer& out,
                    const Picks* picks = nullptr);

}  // namespace outfall::avro
