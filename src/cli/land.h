#pragma once

#include "cli/command.h"
#include "outfall/topology.h"

namespace outfall::cli {

// The topology of a `land` with those flags. `source` has the spout's type, and the options that SOURCE
// gives. Plug-ins are added to the registry.
[[nodiscard]] Topology land_topology(const Setting& source, const std::string& destination,
                                     const Arguments& arguments, Registry& registry);

// The flags that say how records are read and written, and not which.
[[nodiscard]] std::vector<Option> shaping_flags(const Registry& registry);

}  // namespace outfall::cli
