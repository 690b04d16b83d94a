#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "outfall/registry.h"
#include "outfall/topology.h"

namespace outfall {

// The folder of a destination that holds its ledgers, each under its topology's name.
inline constexpr std::string_view ledgers_folder = ".outfall";

inline const Option http_option{
    .name = "http",
    .help =
        "Serves the status page, /metrics and /healthz at PORT (on loopback) or HOST:PORT; a range such as "
        "9400-9409 takes the first free port, and 0 any; by default off"};
// Empty if it is absent or off.
[[nodiscard]] std::optional<HttpAddress> read_http(const Setting& setting);

// The keys at the top of a topology; those that any spout or bolt has beside its type's; those of an input.
[[nodiscard]] const std::vector<Option>& topology_options();
[[nodiscard]] const std::vector<Option>& spout_options();
[[nodiscard]] const std::vector<Option>& bolt_options();
[[nodiscard]] const std::vector<Option>& input_options();

// Neither touches a server, and each fault is a usage Error. The graph is left for the engine to check.
[[nodiscard]] Topology build_topology(const Setting& document, const Registry& registry);
// `assignments` are the NAME=VALUE texts of --set. Its plug-ins are added to the registry.
[[nodiscard]] Topology read_topology(const std::string& path, const std::vector<std::string>& assignments,
                                     Registry& registry);

// The URL of a state's dead letters.
[[nodiscard]] std::string rejected_url(std::string_view state);

}  // namespace outfall
