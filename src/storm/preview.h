#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "outfall/registry.h"
#include "outfall/topology.h"

namespace outfall::storm {

// A topology as far as it is known before a worker has resolved ${env:} and ${file:}.
struct Preview {
  std::string name;
  Setting document;                  // With stand-ins for those variables.
  std::optional<Topology> topology;  // Empty if no stand-ins were found with which it can be checked.
};

// Throws the faults that do not depend on those variables, among them those that `check` throws. Adds the
// topology's plug-ins to the registry.
[[nodiscard]] Preview preview(const Setting& written, const std::string& path,
                              const std::vector<std::string>& assignments, Registry& registry,
                              const std::function<void(const Topology&)>& check);

}  // namespace outfall::storm
