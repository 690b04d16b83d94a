// Alone in its file because simdjson's header is slow to compile.
#include <simdjson.h>

#include "base/text.h"

namespace outfall {

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace outfall
