#include "config/plugins.h"

#include "outfall/error.h"
#include "outfall/plugin.h"

namespace outfall {

void load_plugins(const Setting& paths, Registry& registry, std::string_view topology_file) {
  const std::string directory(topology_file.substr(0, topology_file.rfind('/') + 1));
  for (const Setting& item : paths.list()) {
    const std::string& path = item.text();
    if (path.empty()) item.refuse("needs the path of a shared library");
    try {
      load_plugin(path.starts_with('/') ? path : directory + path, registry);
    } catch (const Error& error) {
      item.refuse(error.what());
    }
  }
}

void take_plugins(Setting& document, Registry& registry, std::string_view topology_file) {
  if (document.kind != Setting::Kind::map) return;
  load_plugins(document[plugins_option.name], registry, topology_file);
  std::erase_if(document.items, [](const Setting& entry) { return entry.key == plugins_option.name; });
}

}  // namespace outfall
