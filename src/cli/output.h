#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace outfall::cli {

// Writes to standard output, unbuffered. If the reader has gone, as `head` does, the process ends quietly.
void print(std::string_view bytes);
// Writes one line to standard error.
void tell(std::string_view message);
void tell_error(std::string_view message);

// Others' text made fit for a line on a terminal: without secrets, and with control characters escaped.
[[nodiscard]] std::string printable(std::string_view text);
// "1 file", "1,200 files".
[[nodiscard]] std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace outfall::cli
