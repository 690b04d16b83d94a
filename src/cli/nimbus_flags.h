#pragma once

#include "cli/command.h"
#include "storm/nimbus.h"

namespace outfall::cli {

// Those of `submit`, `list` and `kill` that say where Nimbus is and how to log in.
[[nodiscard]] FlagGroup nimbus_flags();
[[nodiscard]] storm::Nimbus connect_to_nimbus(const Arguments& arguments);

}  // namespace outfall::cli
