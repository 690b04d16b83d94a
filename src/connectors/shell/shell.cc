#include "connectors/shell/shell.h"

#include "connectors/shell/shell_bolt.h"
#include "connectors/shell/shell_spout.h"

namespace outfall {

void register_shell(Registry& registry) {
  using shell::ShellOptions;
  registry.spouts.push_back({"shell", "Runs a program that is a spout in Storm's multilang protocol",
                             ShellOptions::declare(), [](const Setting& setting, const Registry&) {
                               return adapt(
                                   [options = ShellOptions(setting)] { return make_spout(options); });
                             }});
  registry.bolts.push_back({"shell", "Runs a program that is a bolt in Storm's multilang protocol",
                            ShellOptions::declare(), [](const Setting& setting, const Registry&) {
                              return adapt([options = ShellOptions(setting)] { return make_bolt(options); });
                            }});
}

}  // namespace outfall
