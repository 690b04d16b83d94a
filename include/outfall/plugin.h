#pragma once

#include <string>

#include "outfall/registry.h"

namespace outfall {

// Raised whenever a public header changes in a way that a compiled plug-in would notice.
inline constexpr int plugin_api_version = 4;

// What a plug-in, which is a shared library, exports under the name `outfall_plugin`.
struct Plugin {
  int api_version;  // Stays first, so that any version can read it.
  void (*add_to)(Registry& registry);
};

// Lets the library add to the registry, and keeps it loaded for good. A usage Error if it cannot be loaded,
// is no plug-in, or was built for another version.
void load_plugin(const std::string& path, Registry& registry);

}  // namespace outfall

// Once in a plug-in, outside any namespace: names its function `void add_to(outfall::Registry&)`.
#define OUTFALL_PLUGIN(add_to)                                                             \
  extern "C" __attribute__((visibility("default"))) const outfall::Plugin outfall_plugin { \
    outfall::plugin_api_version, add_to                                                    \
  }
