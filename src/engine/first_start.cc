#include "engine/first_start.h"

#include <algorithm>

#include "base/fail.h"
#include "engine/shuffle/exchange.h"

namespace outfall {
namespace {

bool is_empty(const Layout& layout) {
  return !layout.store().stat(layout.entry(1)) && !layout.store().stat(layout.snapshots());
}

std::vector<Endpoint> recorded_sources(Run& run) {
  return run.ledger().look([](const LedgerState& state) { return state.sources; });
}

}  // namespace

void refuse_foreign_output(const Layout& layout, Destinations& destinations) {
  if (!is_empty(layout)) return;
  for (const Endpoint& sink : destinations.endpoints()) {
    const std::string found = destinations.find(sink).find_foreign_output(layout.read_id().value_or(""));
    // A worker that started at the same time has written to the ledger before it staged anything.
    if (found.empty() || !is_empty(layout)) continue;
    fail(Error::Kind::usage,
         "the ledger at {} is empty, but {} comes from another Outfall ledger, so records could land twice; "
         "restore the old name or state, or pass --fresh to start over",
         layout.url(), found);
  }
}

void refuse_renamed_spout(const Plan& plan, Run& run) {
  std::set<std::string> gone;
  for (const Endpoint& source : recorded_sources(run)) gone.insert(source.name);
  gone.erase(shuffle_spout_name);
  std::string added;
  for (const Plan::Node& node : plan.nodes) {
    if (node.source && node.source != plan.exchange && gone.erase(node.info.component) == 0)
      added = node.info.component;
  }
  if (added.empty() || gone.empty()) return;
  fail(Error::Kind::usage,
       "spout '{}' is new to the ledger at {}, whose spout '{}' is gone, so records could land twice; "
       "restore the "
       "old name, or pass --fresh if it is a new source",
       added, run.layout().url(), *gone.begin());
}

void record_sources(const Plan& plan, Run& run) {
  if (plan.purpose == Purpose::retry) return;
  const std::vector<Endpoint> recorded = recorded_sources(run);
  Entry entry{.kind = Entry::Kind::start};
  for (const Plan::Node& node : plan.nodes) {
    if (!node.source) continue;
    Endpoint source{node.info.component, node.source->address()};
    if (std::ranges::find(recorded, source) == recorded.end()) entry.sources.push_back(std::move(source));
  }
  // With no ranges, it cannot be refused.
  if (!entry.sources.empty()) static_cast<void>(run.try_append(std::move(entry)));
}

}  // namespace outfall
