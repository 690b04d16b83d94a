#pragma once

#include <string_view>

#include "import/draft.h"
#include "import/import.h"

namespace outfall::importing {

void translate_flux(const Request& request, std::string_view text, Draft& draft);

}  // namespace outfall::importing
