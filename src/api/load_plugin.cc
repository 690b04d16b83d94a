#include <dlfcn.h>

#include "base/fail.h"
#include "outfall/plugin.h"

namespace outfall {

void load_plugin(const std::string& path, Registry& registry) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(Error::Kind::usage, "cannot load a plug-in: {}", dlerror());
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, "outfall_plugin"));
  if (!plugin) fail(Error::Kind::usage, "{} is no Outfall plug-in: it lacks OUTFALL_PLUGIN", path);
  if (plugin->api_version != plugin_api_version) {
    fail(Error::Kind::usage, "{} was built for version {} of the plug-in API, not {}: build it again", path,
         plugin->api_version, plugin_api_version);
  }
  plugin->add_to(registry);
}

}  // namespace outfall
