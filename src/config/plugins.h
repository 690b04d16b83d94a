#pragma once

#include <string_view>

#include "outfall/registry.h"

namespace outfall {

inline const Option plugins_option{
    .name = "plugins",
    .shape = Option::Shape::list,
    .help =
        "Shared libraries that add spouts, bolts, policies or codecs; in a topology file, relative to it"};

// Loads each library of a list. Relative paths start beside `topology_file`, or else in the working
// directory.
void load_plugins(const Setting& paths, Registry& registry, std::string_view topology_file = {});
// Loads a topology's `plugins`, and takes that key out of it.
void take_plugins(Setting& document, Registry& registry, std::string_view topology_file = {});

}  // namespace outfall
