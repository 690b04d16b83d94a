#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "store/store.h"

namespace outfall {

struct Plan;

// Only a landing is one of the ledger's workers, and goes through its shuffle.
enum class Purpose : std::uint8_t { landing, retry, dry_run };

// How a run differs from what its topology says.
struct Variation {
  Purpose purpose = Purpose::landing;
  std::function<void(Plan& plan)> amend;  // Gets the finished plan.
  std::optional<Location> state;
};

}  // namespace outfall
