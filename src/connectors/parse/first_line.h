#pragma once

#include <optional>
#include <string>

#include "connectors/parse/parse_options.h"

namespace outfall::parse {

inline constexpr std::size_t header_reach = 1 << 20;

// A file's first line that is not blank. Empty if `url` is no URL, or if that line does not end within
// `header_reach` bytes. A file that has gone is a `superseded` Error, which makes its spout look again.
[[nodiscard]] std::optional<std::string> read_first_line(const std::string& url, const ParseOptions& options);

}  // namespace outfall::parse
