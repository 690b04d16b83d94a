#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace outfall {

struct RunOptions {
  bool drain = false;
  // Start although the ledger is empty beside another's output, a spout seems to have been renamed, or a
  // sink's target has lost batches.
  bool fresh = false;
  // The ledger is meant to hold the sources of several different commands, as `land`'s does.
  bool shared_ledger = false;
};

// What this process has done so far.
struct Progress {
  // Read from the sources, committed or not.
  std::uint64_t records_read = 0;
  std::uint64_t bytes_read = 0;
  // The bytes or records behind and ahead, as the spouts estimate them; zero if there is no end.
  std::uint64_t work_done = 0;
  std::uint64_t work_total = 0;

  // Committed.
  std::uint64_t records = 0;
  std::uint64_t rejected = 0;
  std::uint64_t files = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t commits = 0;
  std::map<std::string, std::uint64_t, std::less<>> counts;  // From TaskContext::count.

  std::uint64_t failures = 0;  // From SpoutContext::report_failure.
};

}  // namespace outfall
