#pragma once

#include <string_view>

#include "outfall/bytes.h"

namespace outfall::mysql {

// Appends a document in MySQL's binary JSON, as the text that SELECT gives. Damage is a Failure.
void append_json_document(std::string_view document, Buffer& out);

}  // namespace outfall::mysql
