#pragma once

#include "engine/shared_progress.h"
#include "engine/split_tracker.h"
#include "engine/task_core.h"

namespace outfall {

// What every spout is told about its process.
struct SpoutSetting {
  bool draining = false;
  std::string ledger_key;
};

// One task of a spout, on a thread of its own. Unlike a bolt's, it outlives a failed attempt, so that it
// keeps its connections and its place in a consumer group.
class SpoutTask final : public ContextOver<SpoutContext> {
 public:
  SpoutTask(const SpoutSetting& setting, SharedProgress& progress) : setting_(setting), progress_(progress) {}
  ~SpoutTask() override;

  // Opens or rewinds the spout, and reads until the last batch is committed or the attempt fails.
  void start(TaskCore& core);
  void join() { thread_.wait_idle(); }
  // Only after `join`.
  [[nodiscard]] bool opened() const { return spout_ != nullptr; }

  [[nodiscard]] bool draining() const override { return setting_.draining; }
  [[nodiscard]] const std::string& ledger_key() const override { return setting_.ledger_key; }
  [[nodiscard]] bool alone() const override;
  [[nodiscard]] bool is_read(std::string_view field) const override;
  void refresh() override { core_->stage().run.refresh(); }
  [[nodiscard]] Positions committed() const override { return positions_in(walk_committed()); }
  [[nodiscard]] std::optional<Position> committed(std::string_view split) const override;
  [[nodiscard]] PositionWalk walk_committed() const override;
  void pin(const Positions& starts) override;
  SplitPtr claim(std::string_view split) override;
  void advance(const SplitPtr& split, Position to) override;
  [[nodiscard]] bool settled() const override { return splits_.settled(); }
  void report_splits(const std::vector<std::string>& splits) override;
  std::vector<std::string> meet(std::string_view group, std::string_view word) override;
  void watch_others(const Clash& clashes) override;
  void report_progress(std::uint64_t done, std::uint64_t total) override;
  void report_failure(std::string_view message) override;
  void halt(std::string_view message) override { core_->stage().coordinator.halt(message); }

 private:
  void open_or_rewind();
  void read();
  Spout::Next read_block();
  void send(bool only_full);

  const SpoutSetting& setting_;
  SharedProgress& progress_;
  SplitTracker splits_;
  Clock::time_point last_read_;
  Clock::time_point last_sent_;
  std::uint64_t work_done_ = 0;
  std::uint64_t work_total_ = 0;
  std::unique_ptr<Spout> spout_;
  Pool thread_{1};
};

}  // namespace outfall
