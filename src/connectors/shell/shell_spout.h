#pragma once

#include "connectors/shell/shell_options.h"
#include "outfall/components.h"

namespace outfall::shell {

[[nodiscard]] std::unique_ptr<RichSpout> make_spout(const ShellOptions& options);

}  // namespace outfall::shell
