#pragma once

#include "outfall/registry.h"
#include "schema/type.h"
#include "store/store.h"

namespace outfall {

// Inferred from the start of the newest files of JSON lines in and below a directory. With no fields if there
// are none.
[[nodiscard]] schema::Type sample_schema(const Location& directory, const Registry& registry);

}  // namespace outfall
