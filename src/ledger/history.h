#pragma once

#include <cstdint>
#include <functional>

#include "ledger/entry.h"
#include "ledger/layout.h"

namespace outfall {

// Shows entries 1 to `last` in order, trimmed or not. It only reads, and is safe beside running workers. A
// missing or damaged entry is an Error.
void read_history(const Layout& layout, std::uint64_t last, const std::function<void(const Entry&)>& visit);

}  // namespace outfall
