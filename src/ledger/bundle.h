#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/layout.h"

namespace outfall {

// A file of consecutive entries, one a line.
struct Bundle {
  std::string path;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t size = 0;
};

// Gets an entry's line, with its line break, and the URL of the file that it is in.
using LineVisitor = std::function<void(std::string_view line, const std::string& url)>;

// In order of their last entries. They may overlap.
[[nodiscard]] std::vector<Bundle> list_bundles(Store& store, const std::string& directory);

// Shows the entries from `next` on, as far as the bundles reach without a gap, and at most to `last`. Returns
// the number after that. A bundle that has been removed since the listing ends it early.
std::uint64_t read_bundles(Store& store, const std::vector<Bundle>& bundles, std::uint64_t next,
                           std::uint64_t last, const LineVisitor& visit);

}  // namespace outfall
