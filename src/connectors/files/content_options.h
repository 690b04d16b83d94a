#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "outfall/bolt.h"
#include "outfall/options.h"

namespace outfall::files {

// How a file's bytes become records.
struct ContentOptions {
  // The spout's other options, and then these.
  [[nodiscard]] static std::vector<Option> declare_after(std::vector<Option> others);
  [[nodiscard]] static ContentOptions read(const Setting& given);

  std::string encoding;  // As ICU calls it. Empty to leave the bytes as they are.
  std::uint64_t max_expansion = 0;
  bool keeps_cr = false;  // Only LF ends a line.
  bool keeps_bom = false;

  // From the topology.
  std::size_t memory = 0;  // What a task may keep of a file, so as not to read it twice.
  RowsOfFile rows;
};

}  // namespace outfall::files
