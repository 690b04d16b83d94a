#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ledger/status.h"

namespace outfall::cli {

struct SplitReport {
  std::optional<Position> position;  // Empty if nothing of it has landed.
  std::optional<Lag> lag;            // Empty if its source cannot tell.
};

struct SpoutReport {
  std::vector<Address> addresses;
  std::map<std::string, SplitReport> splits;
  std::string lag_error;  // Why a source could not be asked.

  // The sum of the splits' records and the greatest of their ages; empty unless that is known.
  [[nodiscard]] std::optional<Lag> lag() const;
};

// What `status` shows.
struct Report {
  std::string url;
  std::int64_t time_ms = 0;
  LedgerStatus status;
  std::map<std::string, SpoutReport> spouts;
};

// For a person, and short however many splits there are.
[[nodiscard]] std::string report_text(const Report& report);
[[nodiscard]] std::string report_json(const Report& report);

}  // namespace outfall::cli
