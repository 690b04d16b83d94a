#include "engine/task_core.h"

#include "base/fail.h"
#include "engine/dead_letter.h"

namespace outfall {

TaskCore::TaskCore(const Plan::Node& node, int index, Stage& stage)
    : node_(node), info_(node.info), stage_(stage) {
  info_.index = index;
  for (const Stream& stream : node.streams)
    outlets_.emplace_back(stream, stage.queued, node.source != nullptr);
}

void TaskCore::connect_dead_letters(Inlet& inlet) {
  static const Plan::Edge edge{.grouping = Grouping::global};
  rejects_.emplace(rejected_stream(), stage_.queued, false).connect(edge, {&inlet}, 0);
}

void TaskCore::reject(const Origin* origin, std::string_view reason) {
  if (!rejects_) {
    fail(Error::Kind::failed, "'{}' rejected a record ({}), and the topology keeps no dead letters",
         info_.component, reason);
  }
  Block& block = rejects_->block();
  const Value letter(block.keep(dead_letter(origin, info_.component, reason)));
  *block.add(nullptr) = letter;
  if (report_.rejected++ == 0) report_.first_reject = reason;
}

void TaskCore::count(std::string_view what, std::uint64_t amount) {
  if (amount > 0) report_.counts[std::string(what)] += amount;
}

Outlet::Tally TaskCore::flush() {
  Outlet::Tally total;
  for (Outlet& outlet : outlets_) {
    outlet.flush();
    const Outlet::Tally sent = outlet.take_tally();
    total.tuples += sent.tuples;
    total.bytes += sent.bytes;
  }
  if (rejects_) rejects_->flush();
  return total;
}

void TaskCore::end_batch(const Boundary& boundary) {
  for (Outlet& outlet : outlets_) outlet.end_batch(boundary);
  if (rejects_) rejects_->end_batch(boundary);
  stage_.coordinator.report(std::exchange(report_, {}));
}

void TaskCore::fail_attempt() const {
  std::string cause = "an exception of an unknown type";
  try {
    throw;
  } catch (const Error&) {
    return stage_.coordinator.fail(std::current_exception());
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `cause` already says so.
  }
  stage_.coordinator.fail(std::make_exception_ptr(
      Error(Error::Kind::failed, fmt::format("'{}' failed: {}", info_.component, cause))));
}

}  // namespace outfall
