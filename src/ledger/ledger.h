#pragma once

#include <atomic>
#include <deque>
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
  // How many entries there are after the newest snapshot. It asks the store only if that may be over `usual`.
  [[nodiscard]] std::uint64_t tail_length(std::uint64_t usual);
  void catch_up();
  // The same, but among many writers it makes do with an `append` since the last call.
  void follow();

  // Renames `written`, a synced file that holds `entry` as `text`, to the next free number. Returns that
  // number, or nothing if the entry is no longer valid. After an exception it may or may not be committed.
  [[nodiscard]] std::optional<std::uint64_t> append(const Entry& entry, std::string_view text,
                                                    const std::string& written);
  // Once `clashes` says yes to a move of that source by another run, no commit is valid any more.
  void watch(const std::string& source, SpoutContext::Clash clashes);

  // The latest entries in one file, which spares each of many writers from opening each entry.
  struct Digest {
    std::string path;
    std::string lines;
  };
  // There is one to be stored if the last `append` had its turn.
  [[nodiscard]] std::optional<Digest> take_digest();
  // Whether there are so many writers that they make digests.
  [[nodiscard]] bool is_crowded() const { return crowded_; }

  // Looks at the state without waiting for the store.
  template <class Look>
  auto look(Look&& look) const {
    const std::lock_guard lock(state_mutex_);
    return look(state_);
  }
  // The state, less the last commits of the runs that are gone. `list_runs` is called after the state is
  // taken, so that it cannot miss a run that the state knows.
  [[nodiscard]] LedgerState snapshot(const std::function<std::set<std::string>()>& list_runs);

  // Entries between digests, and the fewest writers that make them. Small in tests.
  std::uint64_t digest_interval = 8;
  // How many entries `load_latest` reads at once. One in the simulation, which cannot have threads.
  static inline int read_ahead = 8;

 private:
  // Returns the number at which it met `wanted`, if it did.
  std::optional<std::uint64_t> read_to_end(const Entry* wanted, bool digests_first);
  void read_side_by_side(std::uint64_t last);
  Entry take_next(std::string_view text, const std::string& url);
  void apply(const Entry& entry, std::string_view text);
  void note_append();

  Layout layout_;
  std::mutex store_mutex_;  // Held to change the state, so its holder may read that freely.
  mutable std::mutex state_mutex_;
  LedgerState state_;
  std::map<std::string, SpoutContext::Clash> watchers_;  // By source.
  bool clashed_ = false;

  std::deque<std::string> latest_;  // The lines of the entries that end at the state's number.
  std::size_t latest_size_ = 0;
  std::uint64_t last_append_ = 0;
  std::optional<Digest> digest_;
  std::atomic<std::uint64_t> last_snapshot_ = 0;
  std::atomic<bool> crowded_ = false;
  std::atomic<bool> appended_ = false;
};

}  // namespace outfall
