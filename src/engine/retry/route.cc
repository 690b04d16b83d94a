#include "engine/retry/route.h"

#include <algorithm>
#include <ranges>

namespace outfall {
namespace {

using Nodes = std::set<const Plan::Node*>;

// Returns the target's nodes and all that lead to them.
Nodes mute_other_edges(Plan& plan, const std::string& target) {
  Nodes before;
  for (const Plan::Node& node : plan.nodes | std::views::reverse) {
    if (node.info.component == target) before.insert(&node);
    if (!before.contains(&node)) continue;
    for (const Plan::Edge& edge : node.inputs) before.insert(edge.from);
  }
  Nodes after;
  for (Plan::Node& node : plan.nodes) {
    if (node.info.component == target) after.insert(&node);
    for (Plan::Edge& edge : node.inputs) {
      if (after.contains(edge.from)) after.insert(&node);
      edge.muted = !after.contains(edge.from) && !before.contains(&node);
    }
  }
  return before;
}

void add_reads(const Plan& plan, const Plan::Edge& edge, const Plan::Node& to, Reads& total) {
  Reads reads = to.op->reads();
  Reads later;
  for (const Plan::Node& next : plan.nodes) {
    for (const Plan::Edge& onward : next.inputs) {
      if (reads.passes_on && onward.from == &to && !onward.muted) add_reads(plan, onward, next, later);
    }
  }
  // To read all of a parsed record is not to read the other fields of its source.
  total.all = total.all || reads.all || (later.all && !to.parses) || edge.input.grouping == Grouping::custom;
  total.fields.merge(reads.fields);
  total.fields.merge(later.fields);
  total.fields.insert(edge.input.fields.begin(), edge.input.fields.end());
}

void add_needs(const Plan& plan, const Plan::Edge& edge, const Plan::Node& to, Entrance& entrance) {
  const Stream& stream = edge.from->streams[edge.stream];
  Reads reads;
  add_reads(plan, edge, to, reads);
  if (reads.fields.contains(whole_record_field) && std::ranges::count(stream.fields, whole_record_field) == 0)
    stream.raw ? void(reads.fields.insert("value")) : void(reads.all = true);
  for (const std::string& field : stream.fields) {
    if (reads.all || reads.fields.contains(field)) entrance.needs.insert(field);
  }
}

void lead_from(const Plan::Node& reader, std::size_t stream, Plan::Edge& edge) {
  edge.from = &reader;
  edge.stream = stream;
  // One task keeps the letters in their order.
  if (std::exchange(edge.chained, false) && edge.input.grouping == Grouping::shuffle)
    edge.input.grouping = Grouping::global;
}

// Each letter is of one task's tuple, so it goes to one task.
bool deliver_once(Input& input, const Plan::Node& to) {
  if (input.grouping == Grouping::custom) {
    input.custom = [choose = input.custom](const Tuple& tuple, int tasks, std::vector<int>& chosen) {
      choose(tuple, tasks, chosen);
      chosen.resize(std::min<std::size_t>(chosen.size(), 1));
    };
  }
  if (input.grouping != Grouping::all && input.grouping != Grouping::direct) return true;
  input.grouping = Grouping::global;
  return to.info.count == 1 || to.op->destination() != nullptr;
}

// What is rejected on the way is still only for the target, and is whole only if it would be there.
void note_target(const Nodes& before, const std::string& target, Lineage& lineage) {
  for (const Plan::Node* node : before) {
    const std::string& name = node->info.component;
    if (name == target) continue;
    lineage.only_for[name] = target;
    std::erase_if(lineage.whole[name],
                  [&](const std::string& spout) { return !lineage.is_whole(target, spout); });
  }
}

}  // namespace

RetryRoute narrow_plan(Plan& plan, const std::string& target, const std::shared_ptr<Source>& letters) {
  const Nodes before = mute_other_edges(plan, target);
  note_target(before, target, plan.lineage);

  // With no name, its splits are the ledger's own.
  Plan::Node& reader =
      plan.nodes.emplace_front(Plan::Node{.info = {.commit_every = plan.commit_every}, .source = letters});
  RetryRoute route{.reader = &reader, .lineage = &plan.lineage, .has_target = !before.empty()};
  std::map<const Plan::Node*, std::size_t> first_stream;
  for (Plan::Node& node : plan.nodes | std::views::drop(1)) {
    if (node.source) {
      first_stream[&node] = reader.streams.size();
      if (before.contains(&node)) route.spouts[node.info.component] = {{reader.streams.size()}, node.source};
      reader.streams.insert(reader.streams.end(), node.streams.begin(), node.streams.end());
      node.source = letters;
      node.info.count = 0;
    }
    std::vector<Plan::Edge> added;
    for (Plan::Edge& edge : node.inputs) {
      if (before.contains(&node)) {
        RetryRoute::Edge& entrance = route.edges.emplace_back();
        entrance.stream = reader.streams.size();
        entrance.to = node.info.component;
        add_needs(plan, edge, node, entrance);
        reader.streams.push_back(edge.from->streams[edge.stream]);
        lead_from(reader, entrance.stream, added.emplace_back(edge));
        entrance.picks_task = !deliver_once(added.back().input, node);
      }
      if (!edge.from->source) continue;
      if (!edge.muted) add_needs(plan, edge, node, route.spouts[edge.from->info.component]);
      lead_from(reader, first_stream[edge.from] + edge.stream, edge);
    }
    node.inputs.insert(node.inputs.end(), added.begin(), added.end());
  }
  for (const auto& [name, spout] : route.spouts)
    plan.lineage.filled[&reader.streams[spout.stream]] = {spout.needs};
  return route;
}

}  // namespace outfall
