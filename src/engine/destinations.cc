#include "engine/destinations.h"

#include <algorithm>

#include "base/fail.h"
#include "engine/journal/journal_bolt.h"

namespace outfall {

Destinations::Destinations(const Plan& plan, const Registry& registry, const Journal::Host& host)
    : registry_(registry), host_(host) {
  for (const Plan::Node& node : plan.nodes) {
    if (!node.op || node.op->destination() == nullptr) continue;
    endpoints_.push_back({node.info.component, node.op->destination()->address()});
    known_.emplace_back(endpoints_.back(), node.op);
  }
}

Destination& Destinations::find(const Endpoint& sink) {
  const std::lock_guard lock(mutex_);
  for (const auto& [endpoint, op] : known_) {
    if (endpoint == sink) return *op->destination();
  }
  // Made from the address alone, it has no actions: nothing read from a ledger is ever run.
  Setting options = Setting::of_address(sink.address);
  if (sink.address.type == "files")
    std::ranges::copy(host_.topology.state_credentials.items, std::back_inserter(options.items));
  auto op = sink.address.type == journal_type
                ? std::make_shared<JournalBolt>(host_, sink.name, nullptr, false)
                : registry_.make_operator(Setting::of_text("type", sink.address.type), options);
  if (op->destination() == nullptr)
    fail(Error::Kind::failed, "the ledger takes a '{}' bolt for a sink", sink.address.type);
  return *known_.emplace_back(sink, std::move(op)).second->destination();
}

}  // namespace outfall
