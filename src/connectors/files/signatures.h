#pragma once

#include <string_view>

// What the first bytes of a file say about it.
namespace outfall::files {

// The encoding that its byte order mark names, or else a wide one that its zeros show. Empty if none.
[[nodiscard]] std::string_view evident_encoding(std::string_view start);

// Refuses a file that would give nonsense if it were cut at line breaks.
void require_text(std::string_view start);

[[noreturn]] void refuse_office_document();

}  // namespace outfall::files
