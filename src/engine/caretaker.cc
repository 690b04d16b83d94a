#include "engine/caretaker.h"

#include <algorithm>
#include <random>

#include "base/fail.h"
#include "base/pool.h"
#include "engine/completion.h"
#include "ledger/compact.h"
#include "ledger/retire.h"
#include "outfall/log.h"
#include "store/interruptible.h"
#include "store/not_ready.h"

namespace outfall {
namespace {

constexpr Duration marking_interval{2000};
constexpr Duration showing_interval{1000};
// Each waits seconds for DataNodes' heartbeats, and workers may die faster than that.
constexpr int runs_retired_at_once = 8;
// Long enough for a NameNode to give up on a dead DataNode's recovery (30 heartbeats) and ask another.
constexpr std::chrono::minutes last_tidying_patience{2};

std::uint64_t count_seeks(Run& run) {
  return run.ledger().look([](const LedgerState& state) { return state.seeks; });
}

}  // namespace

Caretaker::Caretaker(const Plan& plan, Run& run, Coordinator& coordinator, SharedProgress& progress,
                     std::vector<Staged> staged)
    : plan_(plan),
      run_(run),
      coordinator_(coordinator),
      progress_(progress),
      staged_(std::move(staged)),
      seeks_(count_seeks(run)) {
  heartbeat_.emplace(heartbeat_interval, heartbeat_interval, [this] { in_background(&Caretaker::beat); });
  showing_.emplace(showing_interval, showing_interval, [this] { in_background(&Caretaker::show_holdings); });
  compacting_.emplace(Duration(0), heartbeat_interval, [this] { in_background(&Caretaker::take_snapshot); });
  tidying_.emplace(Duration(0), heartbeat_interval, [this] { in_background(&Caretaker::tidy); });
  if (std::ranges::any_of(plan.nodes, completes_partitions))
    marking_.emplace(marking_interval, marking_interval,
                     [this] { in_background(&Caretaker::mark_partitions); });
}

void Caretaker::in_background(void (Caretaker::*duty)()) try {
  const Interruptible interruptible(ending_.get_token());
  try {
    (this->*duty)();
  } catch (const Error& error) {
    // The batch under way is still good, and may yet be committed.
    if (error.kind() != Error::Kind::unavailable) throw;
    if (!ending_.stop_requested()) log::warn(fmt::format("{}; waiting", error.what()));
  }
} catch (...) {
  coordinator_.fail(std::current_exception());
}

void Caretaker::beat() {
  run_.heartbeat();
  progress_.note_heartbeat();
  coordinator_.jitter(run_.ledger().is_crowded());
  if (count_seeks(run_) != seeks_) fail(Error::Kind::superseded, "a position was moved by `outfall seek`");
}

void Caretaker::show_holdings() {
  if (Clock::now() < next_showing_) return;
  if (run_.ledger().is_crowded()) next_showing_ = Clock::now() + heartbeat_interval;
  run_.show_holdings();
}

void Caretaker::take_snapshot() {
  if (run_.take_snapshot_turn()) compact(run_);
}

void Caretaker::tidy() {
  for (; !staged_.empty(); staged_.pop_back()) sweep(run_, *staged_.back().destination, staged_.back().runs);
  std::vector<std::string> dead = find_dead_runs(run_);
  // So that workers start at different ones, and none is always the last.
  std::ranges::shuffle(dead, std::random_device());
  // One that has to wait, say for a DataNode, must not hold up the others.
  std::vector<std::exception_ptr> outages(dead.size());
  for_each_index(dead.size(), runs_retired_at_once, [&](std::size_t index) {
    if (ending_.stop_requested()) return;
    const Interruptible interruptible(ending_.get_token());
    try {
      retire(run_, dead[index]);
      log::info(fmt::format("finished the work of run {}, which had stopped", dead[index]));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable) throw;
      outages[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& outage : outages) {
    if (outage) std::rethrow_exception(outage);
  }
}

void Caretaker::tidy_patiently() {
  for (const auto deadline = Clock::now() + last_tidying_patience;;) {
    try {
      return tidy();
    } catch (const NotReady& error) {
      if (Clock::now() >= deadline) throw;
      log::warn(fmt::format("{}; waiting", error.what()));
    }
  }
}

void Caretaker::mark_partitions() {
  if (plan_.purpose == Purpose::retry) return;  // It cannot tell how far the sources are behind.
  for (const Plan::Node& node : plan_.nodes) {
    if (!completes_partitions(node)) continue;
    Quarantine* quarantine =
        plan_.exchange ? &quarantines_.try_emplace(&node, *plan_.exchange).first->second : nullptr;
    complete_partitions(plan_, node, run_, drained_, quarantine);
  }
}

void Caretaker::settle_others(const std::stop_token& stop) {
  constexpr Duration look_every{250};
  const Layout& layout = run_.layout();
  for (const FileInfo& other : layout.store().list(layout.runs())) {
    if (other.name == run_.id().run) continue;
    run_.refresh();
    publish_for(run_, other.name);
    // Only time tells whether a run on another host is alive.
    while (!is_alive_here(other.name).has_value()) {
      const auto now = layout.store().stat(layout.run(other.name));
      if (!now || now->modified_ms != other.modified_ms || !looks_alive(*now, run_.confirm_alive())) break;
      log::warn_once(fmt::format("waiting to see whether run {} is alive", other.name));
      if (!sleep_unless_stopped(look_every, stop)) return;
    }
  }
}

void Caretaker::finish(const std::stop_token& stop) {
  compacting_.reset();
  tidying_.reset();
  marking_.reset();
  drained_ = !stop.stop_requested();
  if (drained_) settle_others(stop);
  tidy_patiently();
  take_snapshot();
  mark_partitions();
  if (plan_.exchange) mark_partitions();  // For those that have just gone into quarantine.
  showing_.reset();
  heartbeat_.reset();
}

}  // namespace outfall
