#include "cli/report.h"

#include <algorithm>

namespace outfall::cli {

std::optional<Lag> SpoutReport::lag() const {
  std::optional<Lag> total;
  if (!lag_error.empty()) return total;
  for (const auto& [name, split] : splits) {
    if (!split.lag) continue;
    const Lag before = total.value_or(Lag());
    total = Lag{before.records + split.lag->records, std::max(before.time_ms, split.lag->time_ms)};
  }
  return total;
}

void SpoutReport::for_each(const std::function<void(const std::string&, const SplitReport&)>& visit) const {
  auto listed = splits.begin();
  rest([&](const std::string& name, const Position& position) {
    for (; listed != splits.end() && listed->first < name; ++listed) visit(listed->first, listed->second);
    SplitReport split = listed != splits.end() && listed->first == name ? (listed++)->second : SplitReport();
    split.position = Position{position.offset, {}, position.time_ms};
    visit(name, split);
  });
  for (; listed != splits.end(); ++listed) visit(listed->first, listed->second);
}

void Report::add_ledger() {
  for (const auto& source : status.state.positions) {
    if (!source.first.empty()) spouts[source.first].rest = status.state.walk(source.first);
  }
  for (const Worker& worker : status.workers) {
    if (!worker.alive) continue;
    for (const auto& [source, names] : worker.holdings.splits) {
      SpoutReport& spout = spouts[source];
      const auto hold = [&](const std::string& name, const Position& /*position*/) {
        spout.splits[name].holder = worker.run;
      };
      for (const std::string& name : names) name.empty() ? spout.rest(hold) : hold(name, {});
    }
  }
}

std::map<std::string, SpoutReport> Report::shares() const {
  std::map<std::string, SpoutReport> by_run;
  for (const Worker& worker : status.workers) by_run[worker.run];
  for (const auto& [source, spout] : spouts) {
    for (const auto& [name, split] : spout.splits) {
      if (!split.holder.empty()) by_run[split.holder].splits[Passage::split_key(source, name)] = split;
    }
  }
  return by_run;
}

}  // namespace outfall::cli
