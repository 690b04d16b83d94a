#include "engine/shuffle/need.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace outfall {
namespace {

// Null if it has none that matters: a target gets the batches of all workers, one after another.
const Input* keyed_input(const BoltSpec& bolt) {
  const auto keyed = std::ranges::find_if(bolt.inputs, [](const Input& input) {
    return input.grouping == Grouping::fields || input.grouping == Grouping::global;
  });
  return keyed == bolt.inputs.end() || bolt.op->target() != nullptr ? nullptr : &*keyed;
}

// `seen` ends the walk in a cycle, which the plan refuses.
bool is_only_added_up(const Topology& topology, const std::string& name, std::set<std::string>& seen) {
  if (!seen.insert(name).second) return true;
  return std::ranges::all_of(topology.bolts, [&](const BoltSpec& reader) {
    return std::ranges::count(reader.inputs, name, &Input::from) == 0 || reader.op->keeps_totals() ||
           (reader.op->is_one_to_one() && reader.op->target() == nullptr &&
            is_only_added_up(topology, reader.name, seen));
  });
}

}  // namespace

bool is_shuffled(const Topology& topology, const BoltSpec& bolt) {
  return topology.shuffle && (keyed_input(bolt) != nullptr || bolt.op->saves_state());
}

std::string why_one_worker_only(const Topology& topology) {
  if (topology.shuffle) return {};
  for (const BoltSpec& bolt : topology.bolts) {
    const Input* keyed = keyed_input(bolt);
    if (keyed == nullptr || bolt.op->is_one_to_one()) continue;
    if (std::set<std::string> seen; bolt.op->combiner() && is_only_added_up(topology, bolt.name, seen))
      continue;
    return fmt::format(
        "the {} grouping of bolt '{}' holds only within one worker; add `shuffle: kafka://BROKERS` to the "
        "topology",
        keyed->grouping == Grouping::fields ? "fields" : "global", bolt.name);
  }
  return {};
}

}  // namespace outfall
