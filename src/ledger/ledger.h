#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "ledger/entry.h"
#include "ledger/layout.h"

namespace outfall {

// The numbered sequence of entries, and what they add up to. Safe on any thread.
//
// Old entries are trimmed once every run has read them. So only a run whose directory still exists after
// a read can be sure that it has read to the end.
class Ledger {
 public:
  explicit Ledger(Layout layout) : layout_(std::move(layout)) {}

  // Reads the newest snapshot and the entries after it. False if there are entries beyond a missing one.
  [[nodiscard]] bool load_latest();
  void catch_up();

  // Renames `written`, a synced file that holds `entry`, to the next free number. Returns that number, or
  // nothing if the entry is no longer valid. After an exception it may or may not be committed.
  [[nodiscard]] std::optional<std::uint64_t> append(const Entry& entry, const std::string& written);

  // Looks at the state without waiting for the store.
  template <class Look>
  auto look(Look&& look) const {
    const std::lock_guard lock(state_mutex_);
    return look(state_);
  }
  // The state, less the last commits of the runs that are gone. `list_runs` is called after the state is
  // taken, so that it cannot miss a run that the state knows.
  [[nodiscard]] LedgerState snapshot(const std::function<std::set<std::string>()>& list_runs);

 private:
  // Returns the number at which it met `wanted`, if it did.
  std::optional<std::uint64_t> read_to_end(const Entry* wanted);
  void apply(const Entry& entry);

  Layout layout_;
  std::mutex store_mutex_;  // Held to change the state, so its holder may read that freely.
  mutable std::mutex state_mutex_;
  LedgerState state_;
};

}  // namespace outfall
