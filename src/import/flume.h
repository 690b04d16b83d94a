#pragma once

#include <string_view>

#include "import/draft.h"
#include "import/import.h"

namespace outfall::importing {

void translate_flume(const Request& request, std::string_view text, const Registry& registry, Draft& draft);

}  // namespace outfall::importing
