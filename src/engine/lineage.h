#pragma once

#include <map>
#include <set>
#include <string>

#include "outfall/bolt.h"

namespace outfall {

struct Plan;

// What a dead letter must know of the graph, so that `outfall retry` can land it without doubling anything.
struct Lineage {
  // Whether each record of the spout reaches the component as one tuple at most, and changes nothing on the
  // way. Then to reject the tuple is to reject the whole record.
  [[nodiscard]] bool is_whole(const std::string& component, const std::string& spout) const {
    const auto found = whole.find(component);
    return found != whole.end() && found->second.contains(spout);
  }

  std::map<std::string, std::set<std::string>> whole;  // By component.
  std::map<const Stream*, Reads> filled;  // The fields that each stream of a spout is sure to have.
  std::map<std::string, std::string>
      only_for;  // In a retry, by component: the later one that lacks its input.
  std::map<std::string, std::vector<std::string>> land_flags;  // Those that shape the output of a `land`.
};

[[nodiscard]] Lineage trace_lineage(const Plan& plan);

}  // namespace outfall
