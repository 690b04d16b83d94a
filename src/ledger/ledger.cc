#include "ledger/ledger.h"

#include "base/fail.h"
#include "ledger/json.h"

namespace outfall {

bool Ledger::load_latest() {
  const std::lock_guard lock(store_mutex_);
  const auto listed = layout_.numbers(layout_.entries());
  if (const auto snapshots = layout_.numbers(layout_.snapshots()); !snapshots.empty()) {
    LedgerState loaded = load<LedgerState>(layout_.store(), layout_.snapshot(snapshots.back()));
    const std::lock_guard state_lock(state_mutex_);
    state_ = std::move(loaded);
  }
  read_to_end(nullptr);
  return listed.empty() || listed.back() <= state_.number;
}

void Ledger::catch_up() {
  const std::lock_guard lock(store_mutex_);
  read_to_end(nullptr);
}

std::optional<std::uint64_t> Ledger::read_to_end(const Entry* wanted) {
  std::optional<std::uint64_t> met;
  for (;;) {
    const std::string path = layout_.entry(state_.number + 1);
    Entry entry;
    if (!unless(Error::Kind::not_found, [&] { entry = load<Entry>(layout_.store(), path); })) return met;
    if (const Range* range = state_.find_conflict(entry)) {
      fail(Error::Kind::failed,
           "{} does not follow on from the entries before it for {}; the ledger is damaged",
           layout_.store().url(path), range->split);
    }
    apply(entry);
    if (wanted != nullptr && entry.run == wanted->run && entry.serial == wanted->serial) met = state_.number;
  }
}

void Ledger::apply(const Entry& entry) {
  const std::lock_guard lock(state_mutex_);
  state_.apply(entry);
}

std::optional<std::uint64_t> Ledger::append(const Entry& entry, const std::string& written) {
  constexpr int most_fruitless_tries = 3;
  const std::lock_guard lock(store_mutex_);
  for (int fruitless = 0; state_.find_conflict(entry) == nullptr;) {
    const std::uint64_t number = state_.number + 1;
    try {
      layout_.store().rename(written, layout_.entry(number));
      apply(entry);
      return number;
    } catch (const Error&) {
      // Whatever the error says, an earlier try whose reply was lost may have succeeded: look.
      if (const auto ours = read_to_end(&entry)) return ours;
      if (state_.number < number && ++fruitless == most_fruitless_tries) throw;
    }
  }
  return {};
}

LedgerState Ledger::snapshot(const std::function<std::set<std::string>()>& list_runs) {
  LedgerState taken = look([](const LedgerState& state) { return state; });
  const std::set<std::string> present = list_runs();
  const std::scoped_lock lock(store_mutex_, state_mutex_);
  std::vector<std::string> gone;
  for (const auto& [run, outputs] : taken.unfinished) {
    if (!present.contains(run)) gone.push_back(run);
  }
  for (LedgerState* state : {&taken, &state_}) {
    for (const std::string& run : gone) state->forget_run(run);
    state->forget_silent_splits();
  }
  return taken;
}

}  // namespace outfall
