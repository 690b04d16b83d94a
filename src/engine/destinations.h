#pragma once

#include <mutex>
#include <vector>

#include "engine/plan.h"
#include "ledger/entry.h"
#include "outfall/registry.h"

namespace outfall {

// The committing sinks of this topology, and those of earlier ones that dead runs recorded.
class Destinations {
 public:
  Destinations(const Plan& plan, const Registry& registry, const Journal::Host& host);

  // This topology's, dead letters included.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }
  // Safe on any thread.
  [[nodiscard]] Destination& find(const Endpoint& sink);

 private:
  const Registry& registry_;
  const Journal::Host& host_;
  std::vector<Endpoint> endpoints_;
  std::mutex mutex_;
  std::vector<std::pair<Endpoint, std::shared_ptr<Operator>>> known_;
};

}  // namespace outfall
