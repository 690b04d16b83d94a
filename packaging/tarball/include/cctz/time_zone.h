// conda-forge has cctz only as a part of Abseil.
#pragma once

#include <absl/time/internal/cctz/include/cctz/time_zone.h>

namespace cctz = absl::time_internal::cctz;
