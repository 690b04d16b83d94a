#pragma once

#include "outfall/registry.h"

namespace outfall::kafka {

[[nodiscard]] BoltType bolt_type();

}  // namespace outfall::kafka
