#include "engine/lineage.h"

#include <algorithm>

#include "engine/plan.h"

namespace outfall {
namespace {

constexpr int many_tuples = 2;

bool may_copy(const Plan::Edge& edge, const Plan::Node& to) {
  const Grouping grouping = edge.input.grouping;
  return to.info.count > 1 && (grouping == Grouping::all || grouping == Grouping::custom);
}

}  // namespace

Lineage trace_lineage(const Plan& plan) {
  Lineage lineage;
  // By spout: as how many tuples one of its records may leave the node.
  std::map<const Plan::Node*, std::map<std::string, int>> leaving;
  for (const Plan::Node& node : plan.nodes) {
    std::map<std::string, int>& tuples = leaving[&node];
    if (node.source) {
      tuples[node.info.component] = node.streams.size() == 1 && !node.streams[0].direct ? 1 : many_tuples;
      for (const Stream& stream : node.streams) lineage.filled[&stream] = node.wanted;
    }
    for (const Plan::Edge& edge : node.inputs) {
      for (const auto& [spout, count] : leaving[edge.from])
        tuples[spout] = std::min(tuples[spout] + (may_copy(edge, node) ? many_tuples : count), many_tuples);
    }
    // Of a component's nodes, the last one counts.
    std::set<std::string>& whole = lineage.whole[node.info.component] = {};
    for (auto& [spout, count] : tuples) {
      if (count == 1) whole.insert(spout);
      if (node.op && !node.op->is_one_to_one()) count = many_tuples;
    }
  }
  return lineage;
}

}  // namespace outfall
