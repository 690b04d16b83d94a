#pragma once

#include <optional>
#include <vector>

#include "base/budget.h"
#include "base/pool.h"
#include "engine/coordinator.h"
#include "engine/dead_letter.h"
#include "engine/outlet.h"
#include "engine/shared_progress.h"
#include "ledger/run.h"

namespace outfall {

class ShuffleSender;

// How long a busy task lets the blocks of a grouping fill up.
inline constexpr Duration longest_linger{20};

// What the tasks of one attempt share.
struct Stage {
  const Plan& plan;
  Run& run;
  Coordinator& coordinator;
  Pool& pool;
  Budget& queued;
  SharedProgress& progress;
  ShuffleSender* sender;  // Null without a shuffle.
};

// The sending side of a task, spout or bolt alike, for one attempt.
class TaskCore {
 public:
  TaskCore(const Plan::Node& node, int index, Stage& stage);

  [[nodiscard]] const Plan::Node& node() const { return node_; }
  [[nodiscard]] const TaskInfo& info() const { return info_; }
  [[nodiscard]] Stage& stage() const { return stage_; }
  [[nodiscard]] Meter& meter() const { return meter_; }
  [[nodiscard]] Outlet& outlet(std::size_t stream) { return outlets_.at(stream); }
  [[nodiscard]] std::uint64_t batch() const { return batch_; }
  [[nodiscard]] BatchReport& report() { return report_; }

  void connect_dead_letters(Inlet& inlet);
  void reject(const Tuple& tuple, std::string_view reason);
  void report_error(std::string_view message);
  void count(std::string_view what, std::uint64_t amount);

  // Sends all that it holds, or with `only_full`, what is ready; see Outlet::flush.
  void flush(bool only_full = false);
  // What has been sent on its own streams since the last call.
  [[nodiscard]] Outlet::Tally take_tally();
  // Passes the boundary on, and hands in the batch's report.
  void end_batch(const Boundary& boundary);
  // Fails the attempt with the exception being handled, naming the component if the exception does not.
  void fail_attempt() const;

 private:
  const Plan::Node& node_;
  TaskInfo info_;
  Stage& stage_;
  Meter& meter_;
  std::vector<Outlet> outlets_;
  std::optional<Outlet> rejects_;
  HeadKeeper heads_;
  BatchReport report_;
  std::uint64_t batch_;
  Clock::time_point next_error_;
  Clock::time_point next_shown_rejects_;
  int rejects_to_show_ = 0;
};

// The part of a task's context that spouts and bolts have in common.
template <class Context>
class ContextOver : public Context {
 public:
  [[nodiscard]] const TaskInfo& info() const override { return core_->info(); }
  Block& output(std::size_t stream) override { return core_->outlet(stream).block(); }
  [[nodiscard]] const Setting& config() const override { return core_->node().config; }
  [[nodiscard]] const std::vector<ComponentInfo>& components() const override {
    return core_->stage().plan.components;
  }
  [[nodiscard]] std::uint64_t batch() const override { return core_->batch(); }
  void reject(const Tuple& tuple, std::string_view reason) override { core_->reject(tuple, reason); }
  void report_error(std::string_view message) override { core_->report_error(message); }
  void count(std::string_view what, std::uint64_t amount) override { core_->count(what, amount); }
  void request_commit(Duration delay) override { core_->stage().coordinator.request_commit(batch(), delay); }

  [[nodiscard]] TaskCore& core() const { return *core_; }

 protected:
  TaskCore* core_ = nullptr;
};

// For the engine's own spouts and bolts.
template <class Context>
[[nodiscard]] TaskCore& core_of(Context& context) {
  return static_cast<ContextOver<Context>&>(context).core();
}

}  // namespace outfall
