#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace outfall::mysql {

// Decodes events that lie end to end, as the spout would, but with no server. Each row becomes a JSON list
// of its values, and each statement its text. It throws an Impasse for what the spout would stop at, and a
// std::logic_error for a value that is not UTF-8 on one line.
[[nodiscard]] std::vector<std::string> decode(std::string_view events, bool is_mariadb);

}  // namespace outfall::mysql
