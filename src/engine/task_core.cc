#include "engine/task_core.h"

#include "base/fail.h"
#include "outfall/log.h"

namespace outfall {

TaskCore::TaskCore(const Plan::Node& node, int index, Stage& stage)
    : node_(node),
      info_(node.info),
      stage_(stage),
      meter_(stage.progress.meter(info_.component)),
      batch_(stage.coordinator.first_uncommitted()) {
  info_.index = index;
  for (const Stream& stream : node.streams)
    outlets_.emplace_back(stream, stage.queued, node.source != nullptr, batch_);
}

void TaskCore::connect_dead_letters(Inlet& inlet) {
  static const Plan::Edge edge{.input = {.grouping = Grouping::global}};
  rejects_.emplace(rejected_stream(), stage_.queued, false, batch_).connect(edge, {&inlet}, 0);
}

void TaskCore::reject(const Tuple& tuple, std::string_view reason) {
  if (!rejects_) {
    fail(Error::Kind::failed, "'{}' rejected a record ({}), and the topology keeps no dead letters",
         info_.component, reason);
  }
  heads_.keep(tuple, stage_.run);
  Block& block = rejects_->block();
  const Value letter(block.keep(dead_letter(tuple, info_.component, reason, stage_.plan.lineage)));
  *block.add(nullptr) = letter;
  if (report_.rejected++ == 0) report_.first_reject = reason;
  ++meter_.rejects;
  if (const Clock::time_point now = Clock::now(); now >= next_shown_rejects_) {
    next_shown_rejects_ = now + std::chrono::seconds(1);
    rejects_to_show_ = rejects_shown_at_once;
  }
  if (rejects_to_show_-- > 0) stage_.progress.note_reject(tuple, info_.component, reason);
}

// A bolt may fail every tuple, and each report is a write to the ledger's store.
void TaskCore::report_error(std::string_view message) {
  if (Clock::now() < next_error_) return;
  next_error_ = Clock::now() + std::chrono::seconds(1);
  const std::string line = fmt::format("'{}': {}", info_.component, message);
  log::warn(line);
  const Blocking blocking;
  stage_.run.record_error(line);
}

void TaskCore::count(std::string_view what, std::uint64_t amount) {
  if (amount > 0) report_.counts[std::string(what)] += amount;
}

void TaskCore::flush(bool only_full) {
  for (Outlet& outlet : outlets_) outlet.flush(only_full);
  if (rejects_) rejects_->flush(only_full);
}

Outlet::Tally TaskCore::take_tally() {
  Outlet::Tally total;
  for (Outlet& outlet : outlets_) {
    const Outlet::Tally sent = outlet.take_tally();
    total.tuples += sent.tuples;
    total.bytes += sent.bytes;
  }
  return total;
}

void TaskCore::end_batch(const Boundary& boundary) {
  for (Outlet& outlet : outlets_) outlet.end_batch(boundary);
  if (rejects_) rejects_->end_batch(boundary);
  batch_ = boundary.batch + 1;
  stage_.coordinator.report(std::exchange(report_, {}));
}

void TaskCore::fail_attempt() const {
  std::string cause = "an exception of an unknown type";
  try {
    throw;
  } catch (const Error& error) {
    // The built-in parts name the place; a wrong field or setting is found only by its component's name.
    if (error.kind() != Error::Kind::usage || node_.source)
      return stage_.coordinator.fail(std::current_exception());
    cause = error.what();
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` already says so.
  }
  stage_.coordinator.fail(std::make_exception_ptr(
      Error(Error::Kind::failed, fmt::format("'{}' failed: {}", info_.component, cause))));
}

}  // namespace outfall
