#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ledger/entry.h"
#include "store/store.h"

namespace outfall {

struct Worker {
  std::string run;
  RunRecord record;
  std::int64_t heartbeat_ms = 0;
  bool alive = false;
  Holdings holdings;
};

struct LedgerStatus {
  LedgerState state;
  std::vector<Worker> workers;
  std::optional<LastError> last_error;
};

[[nodiscard]] bool is_ledger(const Location& state);
// Only reads.
[[nodiscard]] LedgerStatus read_status(const Location& state);
// Commits a deliberate move, from a run of its own. `superseded` if the split has moved since `from`.
// Running workers notice within seconds, and rewind.
void record_seek(const Location& state, const Range& move);

}  // namespace outfall
