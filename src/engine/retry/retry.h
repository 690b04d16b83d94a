#pragma once

#include <functional>

#include "engine/retry/letter_file.h"
#include "outfall/registry.h"
#include "outfall/topology.h"

namespace outfall {

struct RetryResult {
  std::uint64_t taken = 0;        // Letters that went through the topology.
  std::uint64_t rejected = 0;     // Letters that those made.
  std::uint64_t left = 0;         // Letters that could not go through, and stay as they were.
  std::uint64_t outstanding = 0;  // All that the ledger has at the end.
};

// The mended topology for those letters, or for none if the pass has no target. Empty if there is none.
using TopologyOfPass = std::function<std::optional<Topology>(const RetryPass& pass)>;

// Sends the dead letters that the state has at the start through the topology, exactly once. Each file of
// them is a split of the ledger's own source, so this is safe beside workers and other retries.
[[nodiscard]] RetryResult retry_letters(const Location& state, const TopologyOfPass& topology_of,
                                        const Registry& registry);

}  // namespace outfall
