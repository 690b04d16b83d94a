#include <dlfcn.h>

#include "base/fail.h"
#include "outfall/plugin.h"

namespace outfall {

void load_plugin(const std::string& path, Registry& registry) {
  // A name with no slash would be looked for among the system's libraries.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(Error::Kind::usage, "cannot load a plug-in: {}", dlerror());
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, "outfall_plugin"));
  if (!plugin) fail(Error::Kind::usage, "{} is no Outfall plug-in: it lacks OUTFALL_PLUGIN", path);
  if (plugin->api_version != plugin_api_version) {
    fail(Error::Kind::usage, "{} was built for version {} of the plug-in API, not {}: build it again", path,
         plugin->api_version, plugin_api_version);
  }
  try {
    plugin->add_to(registry);
  } catch (const std::exception& error) {
    fail(Error::Kind::usage, "the plug-in {} failed: {}", path, error.what());
  }
}

}  // namespace outfall
