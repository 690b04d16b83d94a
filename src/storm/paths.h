#pragma once

#include <set>
#include <string>
#include <vector>

#include "outfall/options.h"

// The local paths in a topology, which mean something else on another machine.
namespace outfall::storm {

// The absolute paths of the plug-ins, scripts and schemas that a topology names, and of what is in `extras`.
[[nodiscard]] std::set<std::string> files_to_ship(Setting document, const std::string& topology_file,
                                                  const std::vector<std::string>& extras);
// On a worker: points the absolute paths among those at their copies below `root`.
void point_at_copies(Setting& document, const std::string& root);

// Refuses data at a relative path, which Storm would delete with the worker's directory, and unless that is
// allowed, any data on a local disk.
void check_data_places(const Setting& document, bool may_use_local_disk);

}  // namespace outfall::storm
