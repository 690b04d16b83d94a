#include "engine/completion.h"

#include <algorithm>
#include <set>

#include "base/times.h"
#include "engine/watermark.h"
#include "ledger/retire.h"

namespace outfall {
namespace {

using Node = Plan::Node;

// All of it as of one entry.
struct View {
  std::uint64_t number = 0;
  SinkClock clock;
  std::map<const Node*, PositionWalk> positions;  // By spout.
  std::map<std::string, std::vector<Output>> unfinished;
};

void add_spouts_before(const Node& node, std::set<const Node*>& spouts) {
  if (node.source) spouts.insert(&node);
  for (const Plan::Edge& edge : (node.packer != nullptr ? *node.packer : node).inputs)
    add_spouts_before(*edge.from, spouts);
}

std::vector<std::string> partitions_passed(const SinkClock& clock, std::int64_t time_ms, Duration after) {
  std::vector<std::string> passed;
  for (const auto& [partition, unmarked] : clock.partitions) {
    if (unmarked.end_ms + after.count() <= time_ms) passed.push_back(partition);
  }
  return passed;
}

// Empty if the ledger alone shows that nothing is complete, which saves asking the sources.
std::optional<View> take_view(const Node& sink, Run& run, const WatermarkRule& rule, Duration after) {
  return run.ledger().look([&](const LedgerState& state) -> std::optional<View> {
    const auto clock = state.clocks.find(sink.info.component);
    if (clock == state.clocks.end()) return {};
    const std::int64_t at_most = watermark(clock->second.splits, {}, {rule.now_ms, rule.idle, rule.idle});
    if (partitions_passed(clock->second, at_most, after).empty()) return {};

    View view{state.number, clock->second, {}, state.unfinished};
    std::set<const Node*> spouts;
    add_spouts_before(sink, spouts);
    for (const Node* spout : spouts) view.positions[spout] = state.walk(spout->info.component);
    return view;
  });
}

std::map<std::string, SplitBacklog> ask_sources(const View& view) {
  std::map<std::string, SplitBacklog> backlogs;
  for (const auto& [spout, positions] : view.positions) {
    const auto key = [name = spout->info.component](const std::string& split) {
      return Passage::split_key(name, split);
    };
    for (const auto& [split, lag] : spout->source->lag_along(positions))
      backlogs[key(split)] = {lag.records > 0, 0};
    positions([&](const std::string& split, const Position& position) {
      if (const auto known = backlogs.find(key(split)); known != backlogs.end())
        known->second.source_time_ms = position.time_ms;
    });
  }
  return backlogs;
}

// Publishes the closed files that may still be hidden, and returns the partitions that have an open one.
std::set<std::string> publish_and_find_open(const View& view, const Node& sink, Run& run) {
  std::set<std::string> open;
  const Endpoint endpoint{sink.info.component};
  for (const std::string& writer : list_runs(run.layout())) {
    const auto outputs = view.unfinished.find(writer);
    if (outputs == view.unfinished.end()) continue;
    sink.op->destination()->publish({run.id().ledger, writer}, outputs_of(outputs->second, endpoint, true));
    for (const Output& output : outputs_of(outputs->second, endpoint, false)) {
      if (output.open) open.insert(parent_of(output.name));
    }
  }
  return open;
}

}  // namespace

bool completes_partitions(const Node& node) {
  return node.op && node.op->destination() != nullptr && node.op->destination()->completion_rule();
}

void complete_partitions(const Plan& plan, const Node& sink, Run& run, bool drained, Quarantine* quarantine) {
  Destination& destination = *sink.op->destination();
  const CompletionRule wanted = destination.completion_rule().value();
  const WatermarkRule rule = drained ? WatermarkRule{now_ms()}
                                     : WatermarkRule{now_ms(), wanted.idle, wanted.idle + plan.commit_every};
  if (!take_view(sink, run, rule, wanted.after) || (!drained && !is_first_alive(run))) return;
  run.refresh();
  // Before the view, which then has the files of all that was on its way.
  const std::set<std::string> released =
      quarantine != nullptr ? quarantine->release(run) : std::set<std::string>();
  const std::optional<View> view = take_view(sink, run, rule, wanted.after);
  if (!view) return;

  std::vector<std::string> passed =
      partitions_passed(view->clock, watermark(view->clock.splits, ask_sources(*view), rule), wanted.after);
  if (quarantine != nullptr) {
    const auto held =
        std::ranges::partition(passed, [&](const std::string& name) { return released.contains(name); });
    quarantine->admit({held.begin(), held.end()});
    passed.erase(held.begin(), held.end());
  }
  if (passed.empty()) return;
  const std::set<std::string> open = publish_and_find_open(*view, sink, run);
  std::erase_if(passed, [&](const std::string& partition) { return open.contains(partition); });
  if (passed.empty()) return;

  for (const std::string& partition : passed) destination.complete(partition);
  // With no ranges, it cannot be refused.
  static_cast<void>(run.try_append(
      {.kind = Entry::Kind::complete, .completion = Completion{sink.info.component, view->number, passed}}));
}

}  // namespace outfall
