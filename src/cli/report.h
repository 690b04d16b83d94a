#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ledger/status.h"

namespace outfall::cli {

struct SplitReport {
  std::optional<Position> position;  // Empty if nothing of it has landed.
  std::optional<Lag> lag;            // Empty if its source cannot tell.
  std::string holder;                // The run that is reading it, if any.
};

struct SpoutReport {
  std::vector<Address> addresses;
  std::map<std::string, SplitReport> splits;
  std::string lag_error;  // Why a source could not be asked.
  // The ledger's positions, which may be too many for `splits`.
  PositionWalk rest = walk_over({});

  // Shows `splits` and the rest together, in order of name.
  void for_each(const std::function<void(const std::string& name, const SplitReport& split)>& visit) const;
  // The sum of the splits' records and the greatest of their ages; empty unless that is known.
  [[nodiscard]] std::optional<Lag> lag() const;
};

// What `status` shows.
struct Report {
  std::string url;
  std::int64_t time_ms = 0;
  LedgerStatus status;
  std::map<std::string, SpoutReport> spouts;

  // Takes the positions, and the holders of splits, from `status`.
  void add_ledger();
  // By run: the splits that it holds, of all spouts.
  [[nodiscard]] std::map<std::string, SpoutReport> shares() const;
};

// For a person, and short however many splits there are.
[[nodiscard]] std::string report_text(const Report& report);
[[nodiscard]] std::string report_json(const Report& report);
// The same in pieces, since it lists every split.
void write_report_json(const Report& report, const std::function<void(std::string_view piece)>& write);

}  // namespace outfall::cli
