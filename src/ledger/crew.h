#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ledger/run.h"

namespace outfall {

// Shows `word` under `group` for as long as the run lives, and returns the words of the other runs there that
// have had a heartbeat lately. It only serves to share out work, so nothing that lands depends on it.
[[nodiscard]] std::vector<std::string> meet_crew(Run& self, std::string_view group, std::string_view word);

}  // namespace outfall
