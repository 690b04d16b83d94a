#include "monitor/health.h"

#include <fmt/core.h>

#include "base/times.h"
#include "ledger/run.h"

namespace outfall::monitor {
namespace {

// Only the next failure would show that an outage goes on, so it is over once that is well overdue.
bool is_lasting(const Vitals::Outage& outage, Clock::time_point now, Duration patience) {
  return outage.failures >= 3 && outage.last - outage.first >= patience &&
         now - outage.last < outage.last_gap * 3 / 2 + std::chrono::seconds(3);
}

}  // namespace

std::optional<std::string> find_trouble(const Snapshot& snapshot, Duration patience) {
  const Vitals& vitals = snapshot.vitals;
  if (!vitals.failure.empty()) return fmt::format("the run has failed: {}", vitals.failure);
  if (vitals.ended) return {};
  const auto since = [&](Clock::time_point time) { return show_duration(snapshot.since(time)); };

  if (is_lasting(vitals.outage, snapshot.now, patience))
    return fmt::format("nothing could be committed for {}: {}", since(vitals.outage.first),
                       vitals.outage.message);
  for (const Component& spout : snapshot.components) {
    const auto& unreachable = spout.lag.unreachable_since;
    // The connections that it has may work although new ones fail.
    if (unreachable && spout.usage.rate == 0 && snapshot.since(*unreachable) > patience) {
      return fmt::format("the source of '{}' has been out of reach for {}: {}", spout.name,
                         since(*unreachable), spout.lag.error);
    }
  }
  if (snapshot.since(vitals.ledger_answered) > heartbeat_interval + patience)
    return fmt::format("the store of the ledger has not answered for {}", since(vitals.ledger_answered));
  if (vitals.committing_since && snapshot.since(*vitals.committing_since) > patience)
    return fmt::format("a commit has been under way for {}", since(*vitals.committing_since));
  return {};
}

}  // namespace outfall::monitor
