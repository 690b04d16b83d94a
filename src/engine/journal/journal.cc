#include "engine/journal/journal.h"

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/periodic.h"
#include "base/text.h"
#include "base/times.h"
#include "engine/journal/replay.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr int most_lost_races = 30;
constexpr Duration shortest_pause{100};
constexpr Duration longest_pause{3000};

std::string name_of(const std::string& run, const Output& output) { return run + '/' + output.staged; }

}  // namespace

MarkerOwner Journal::owner(std::string_view ledger) const {
  return {std::string(ledger), sink_, host_.topology.name};
}

std::string Journal::path(std::string_view name) const {
  return fmt::format("{}/{}", layout_.journal(), name);
}

std::pair<std::unique_ptr<FileWriter>, std::string> Journal::create(const RunId& run) const {
  std::string staged = random_hex(16);
  const std::string file = path(run.run + '/' + staged);
  std::unique_ptr<FileWriter> writer;
  if (!unless(Error::Kind::not_found, [&] { writer = layout_.store().create(file); })) {
    layout_.store().make_directories(path(run.run));
    writer = layout_.store().create(file);
  }
  return {std::move(writer), std::move(staged)};
}

std::string Journal::find_foreign_output(std::string_view ledger) {
  return target_->find_foreign_output(owner(ledger));
}

std::vector<std::string> Journal::open(std::string_view /*ledger*/) {
  std::vector<std::string> runs;
  for (FileInfo& run : list_if_present(layout_.store(), layout_.journal()))
    runs.push_back(std::move(run.name));
  return runs;
}

// It waits in place, since a new run would only add its own batch to those that are waiting.
void Journal::publish(const RunId& run, std::span<const Output> outputs) {
  const Activity::Scope scope(&host_.progress.meter(sink_).activity, Doing::writing);
  ++publishing_;
  const std::shared_ptr<void> at_exit(nullptr, [this](void*) { --publishing_; });
  for (Duration pause = shortest_pause;; pause = std::min(2 * pause, longest_pause)) {
    try {
      return recover(run, outputs, {});
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::unavailable || host_.stop.stop_requested()) throw;
      log::warn(fmt::format("{}; the batch is kept, and '{}' waits", error.what(), sink_));
      if (pause == shortest_pause) host_.run->record_error(error.what());
      Activity::note_retry();
      sleep_unless_stopped(pause, host_.stop);
    }
  }
}

void Journal::recover(const RunId& run, std::span<const Output> outputs, std::span<const Note> /*notes*/) {
  for (const Output& output : outputs) apply_through(run.run, output);
}

void Journal::discard(const RunId& run) { layout_.store().remove(path(run.run)); }

// A batch's file goes last, so without it nothing is left to do.
bool Journal::is_waiting(const std::string& run, const Output& output) const {
  return layout_.store().stat(path(name_of(run, output))).has_value();
}

void Journal::apply_through(const std::string& run, const Output& output) {
  const std::lock_guard lock(mutex_);
  for (int lost = 0; is_waiting(run, output);) {
    if (target_ == nullptr) {
      fail(Error::Kind::failed,
           "the ledger at {} holds a batch for '{}', which the topology no longer has; run it once with that "
           "bolt",
           layout_.url(), sink_);
    }
    try {
      apply_next();
    } catch (const Error& error) {
      // A batch's files vanish under a worker that another has overtaken.
      if (error.kind() != Error::Kind::superseded && error.kind() != Error::Kind::not_found) throw;
      host_.run->confirm_alive();
      if (++lost == most_lost_races) throw Error(Error::Kind::unavailable, error.what());
      if (lost > 1) std::this_thread::sleep_for(random_duration(Duration(20 * lost)));
    }
  }
}

void Journal::apply_next() {
  Run& self = *host_.run;
  const std::unique_ptr<Transaction> transaction = target_->begin(owner(self.id().ledger));
  Marker marker = transaction->marker();
  if (marker.number > self.ledger().look([](const LedgerState& state) { return state.number; }))
    self.refresh();
  // Before the marker moves on, as it alone tells which try's refusals count.
  publish_refusals(marker);

  std::vector<Turn> turns = self.ledger().look([](const LedgerState& state) { return state.turns; });
  std::erase_if(turns, [&](const Turn& turn) { return turn.output.sink != sink_; });
  const auto first = std::ranges::find_if(turns, [&](const Turn& turn) {
    return turn.number > marker.number && is_waiting(turn.run, turn.output);
  });
  const std::optional<Turn> next = first == turns.end() ? std::nullopt : std::optional(*first);
  refuse_stray_marker(*transaction, next);

  if (next) {
    Replay batch({host_.state.store, layout_.journal()}, name_of(next->run, next->output), next->output,
                 host_.topology.max_rejects, host_.progress, *host_.lineage);
    transaction->apply(batch);
    marker = {next->number, batch.finish()};
    transaction->commit(marker);
    publish_refusals(marker);
  }
  for (const Turn& turn : turns) {
    if (turn.number <= marker.number) layout_.store().remove(path(name_of(turn.run, turn.output)));
  }
}

void Journal::refuse_stray_marker(Transaction& transaction, const std::optional<Turn>& next) const {
  const Marker marker = transaction.marker();
  const bool ahead = host_.run->ledger().look([&](const LedgerState& state) {
    const auto last = state.last_turns.find(sink_);
    return marker.number > (last == state.last_turns.end() ? 0 : last->second);
  });
  // With no marker at all, the target is a new one.
  const bool behind = next && marker.number != 0 && marker.number < next->after && !host_.options.fresh;
  if (!ahead && !behind) return;
  transaction.commit(marker);  // Only this proves that the marker is not just out of date.
  if (ahead) {
    fail(Error::Kind::failed,
         "'{}' has applied entry {}, which the ledger at {} lacks, so records could land twice; restore the "
         "newest ledger",
         sink_, marker.number, layout_.url());
  }
  fail(Error::Kind::failed,
       "'{}' has lost the batches after entry {} up to entry {}, as after a restore or a fail-over; bring "
       "them back, or pass --fresh to go on without them",
       sink_, marker.number, next->after);
}

void Journal::publish_refusals(const Marker& marker) const {
  const std::optional<Refusals> refusals = Refusals::of_receipt(marker.receipt);
  if (!refusals || !layout_.store().stat(path(refusals->name))) return;
  // As a split's move, so that they are counted once however many workers get here.
  for (Range range{.split = "refused " + sink_, .to = {static_cast<std::int64_t>(marker.number)}};;) {
    range.from =
        host_.run->ledger().look([&](const LedgerState& state) { return state.position("", range.split); });
    if (range.from && range.from->offset >= range.to.offset) break;
    if (host_.run->try_append({.kind = Entry::Kind::refusal, .ranges = {range}, .rejected = refusals->count}))
      host_.progress.change([&](Progress& progress) { progress.rejected += refusals->count; });
  }
  move_once(layout_.store(), path(refusals->name),
            fmt::format("{}/refused-{}.jsonl", layout_.rejected(), split(refusals->name, '/').back()));
}

}  // namespace outfall
