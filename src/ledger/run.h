#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <set>

#include "base/descriptor.h"
#include "ledger/ledger.h"

namespace outfall {

// The destination that a run recorded, whether or not the present topology has it.
using FindDestination = std::function<Destination&(const Endpoint& sink)>;

inline constexpr std::chrono::seconds heartbeat_interval{5};
// A run on another host, or a paused one, is taken for dead after this long without a heartbeat.
inline constexpr std::chrono::seconds heartbeat_timeout{60};

inline constexpr const char* taken_for_dead = "another worker took this one for dead";

[[nodiscard]] std::string new_run_name();

// One attempt at landing, and its right to commit, which lasts as long as its directory is in place.
// Safe on any thread, but commits come one at a time. A `superseded` Error means that it has been retired or
// overtaken. After any Error from `commit`, the run must not commit again: destroy it, and the next run
// retires it.
class Run final : public RunScope {
 public:
  // Creates the state if there is none, and the run's directory; then reads the ledger.
  Run(const Location& state, std::vector<Endpoint> sinks, FindDestination find_destination,
      std::string name = new_run_name());

  [[nodiscard]] const RunId& id() const override { return id_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  [[nodiscard]] const FindDestination& find_destination() const { return find_destination_; }

  // Commits a batch, publishes its closed outputs and runs their actions.
  void commit(Entry batch);
  // Appends an entry with no outputs. False if a range no longer starts at its split's position.
  [[nodiscard]] bool try_append(Entry entry);
  std::int64_t reserve(std::string_view counter, std::int64_t least = 1) override;
  void note(const Note& note) override;
  std::string agree(std::string_view name,
                    const std::function<std::string(const std::string& text)>& change) override;

  // Of a split of the source with no name, from memory.
  [[nodiscard]] std::optional<Position> own_position(std::string_view split) const {
    return ledger_.look([&](const LedgerState& state) { return state.position("", split); });
  }
  // Reads the ledger to its end.
  void refresh();
  // Shows that the run is alive, and how far it has read.
  void heartbeat();
  // Throws `superseded` unless the run's directory is in place; else returns its time, by the store's clock.
  std::int64_t confirm_alive();
  // False also if the store cannot tell.
  [[nodiscard]] bool is_retired();
  // Whether one of its entries has fallen on a multiple of the snapshot interval, or has made a segment,
  // since the last call; or the run that had the turn seems to have missed it.
  [[nodiscard]] bool take_snapshot_turn();
  // Makes a whole file appear at `path` in one step. False if there is one already.
  bool place(const std::string& path, std::string_view contents);
  bool place(const std::string& path, const std::function<void(FileWriter&)>& write);
  // Runs `action`, whose `not_found` may only be a sign that the run has been retired.
  void as_live_run(const std::function<void()>& action);
  // Notes what one task of a source is reading, for `show_holdings` to store if it is news.
  void hold(const std::string& source, int task, std::vector<std::string> splits);
  void show_holdings();
  void record_error(std::string_view message);
  // Removes the run, whose last commit must have left nothing open.
  void finish();

  // Entries between snapshots, and how many small archives are joined into one. Small in tests.
  std::uint64_t snapshot_interval = 100;
  std::size_t archives_to_join = 64;

 private:
  [[nodiscard]] std::string own_file(std::string_view name) const;
  [[nodiscard]] std::string note_path(const std::string& staged) const;
  std::string write_own_file(const std::function<void(FileWriter&)>& write);
  bool append(Entry& entry);

  Layout layout_;
  RunId id_;
  Descriptor host_lock_;
  std::vector<Endpoint> sinks_;
  FindDestination find_destination_;
  Ledger ledger_;
  std::atomic<std::uint64_t> serial_ = 0;
  bool has_committed_ = false;
  std::atomic<bool> snapshot_turn_ = false;

  std::mutex holdings_mutex_;
  std::map<std::pair<std::string, int>, std::vector<std::string>> held_;
  Holdings shown_;
  std::string shown_path_;
};

// Whether a run's process is known to be alive or dead, which it is only on the same host.
[[nodiscard]] std::optional<bool> is_alive_here(const std::string& run);

// The outputs of one sink, optionally without those that are still open.
[[nodiscard]] std::vector<Output> outputs_of(const std::vector<Output>& outputs, const Endpoint& sink,
                                             bool closed_only);

}  // namespace outfall
