#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "outfall/registry.h"
#include "outfall/topology.h"

namespace outfall::importing {

// What the old tool took from its command line and its machine.
struct Request {
  std::string file;
  Setting agent;
  Setting time_zone;
  Setting flume_version;
  Setting filter;                             // Flux's properties file.
  std::map<std::string, std::string> values;  // For ${NAME}.
};

struct Result {
  std::string topology;  // YAML, unless there are errors.
  // One line each, which starts with its place in the old file.
  std::vector<std::string> errors;
  std::vector<std::string> checks;  // What the user should know before the move. The YAML holds them too.
};

// Translates a Flume agent's properties or a Flux file, and connects to no server. `check_graph` may throw a
// usage Error, as does a file that cannot be read.
[[nodiscard]] Result import_file(const Request& request, const Registry& registry,
                                 const std::function<void(Topology)>& check_graph);

}  // namespace outfall::importing
