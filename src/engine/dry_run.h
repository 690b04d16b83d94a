#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/plan.h"
#include "store/store.h"

namespace outfall {

// What the sinks that write no files would get. Safe on any thread.
struct Previews {
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> lines;  // By place.
  std::size_t records = 0;                                // That were taken from the spouts.
};

// Has each spout only look, and end after `records`. Bolts that write in transactions, and those that emit
// nothing, then only fill `previews`, unless `is_harmless`.
void rehearse_plan(Plan& plan, std::size_t records, Previews& previews,
                   const std::function<bool(const Plan::Node&)>& is_harmless);

// A ledger in memory, with the positions of the one at `state` if there is one.
[[nodiscard]] Location copy_of_ledger(const Location& state);

}  // namespace outfall
