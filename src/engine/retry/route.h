#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/plan.h"

namespace outfall {

// A stream of the node that reads the dead letters, and the place in the graph where it leads.
struct Entrance {
  std::size_t stream = 0;
  std::set<std::string, std::less<>> needs;  // The fields that are read on the way.
};

// The ways into a plan that has been narrowed to one component's records.
struct RetryRoute {
  // For whole records, in place of a spout.
  struct Spout : Entrance {
    std::shared_ptr<Source> source;
  };
  // For tuples, beside one edge of the graph.
  struct Edge : Entrance {
    std::string to;
    bool picks_task = false;  // The task that a tuple was for cannot be told from it.
  };

  const Plan::Node* reader = nullptr;
  const Lineage* lineage = nullptr;
  bool has_target = false;
  std::map<std::string, Spout> spouts;  // Those that lead to the target.
  std::vector<Edge> edges;
};

// Puts `letters` in place of all spouts. What it emits flows only towards `target`, and on from there. The
// rest of the graph stays, with no input, so that the run can finish the commits of other runs.
[[nodiscard]] RetryRoute narrow_plan(Plan& plan, const std::string& target,
                                     const std::shared_ptr<Source>& letters);

}  // namespace outfall
