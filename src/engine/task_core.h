#pragma once

#include <optional>
#include <vector>

#include "base/budget.h"
#include "base/pool.h"
#include "engine/coordinator.h"
#include "engine/outlet.h"
#include "ledger/run.h"

namespace outfall {

// What the tasks of one attempt share.
struct Stage {
  Run& run;
  Coordinator& coordinator;
  Pool& pool;
  Budget& queued;
  std::size_t inbox_memory;  // For each batch in one task's inbox.
};

// The sending side of a task, spout or bolt alike, for one attempt.
class TaskCore {
 public:
  TaskCore(const Plan::Node& node, int index, Stage& stage);

  [[nodiscard]] const Plan::Node& node() const { return node_; }
  [[nodiscard]] const TaskInfo& info() const { return info_; }
  [[nodiscard]] Stage& stage() const { return stage_; }
  [[nodiscard]] Outlet& outlet(std::size_t stream) { return outlets_.at(stream); }
  [[nodiscard]] BatchReport& report() { return report_; }

  void connect_dead_letters(Inlet& inlet);
  void reject(const Origin* origin, std::string_view reason);
  void count(std::string_view what, std::uint64_t amount);

  // Sends all that it holds, and says how much has been sent on its own streams since the last call.
  Outlet::Tally flush();
  // Passes the boundary on, and hands in the batch's report.
  void end_batch(const Boundary& boundary);
  // Fails the attempt with the exception being handled, naming the component if the exception does not.
  void fail_attempt() const;

 private:
  const Plan::Node& node_;
  TaskInfo info_;
  Stage& stage_;
  std::vector<Outlet> outlets_;
  std::optional<Outlet> rejects_;
  BatchReport report_;
};

// The part of a task's context that spouts and bolts have in common.
template <class Context>
class ContextOver : public Context {
 public:
  [[nodiscard]] const TaskInfo& info() const override { return core_->info(); }
  Block& output(std::size_t stream) override { return core_->outlet(stream).block(); }
  void reject(const Origin* origin, std::string_view reason) override { core_->reject(origin, reason); }
  void count(std::string_view what, std::uint64_t amount) override { core_->count(what, amount); }
  void request_commit(Duration delay) override { core_->stage().coordinator.request_commit(delay); }

 protected:
  TaskCore* core_ = nullptr;
};

}  // namespace outfall
