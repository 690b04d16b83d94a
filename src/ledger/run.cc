#include "ledger/run.h"

#include <unistd.h>

#include <algorithm>

#include "base/fail.h"
#include "base/host.h"
#include "base/times.h"
#include "ledger/json.h"
#include "outfall/log.h"

namespace outfall {
namespace {

// A run's id starts with this, so that a listing alone tells whose host lock can be tried.
std::string_view host_tag() { return std::string_view(host_lock_scope()).substr(0, 8); }

}  // namespace

std::string new_run_name() { return std::string(host_tag()) + random_hex(8); }

std::optional<bool> is_alive_here(const std::string& run) {
  if (!run.starts_with(host_tag())) return {};
  return !try_host_lock(run);
}

std::vector<Output> outputs_of(const std::vector<Output>& outputs, const Endpoint& sink, bool closed_only) {
  std::vector<Output> result;
  std::ranges::copy_if(outputs, std::back_inserter(result), [&](const Output& output) {
    return output.sink == sink.name && !(closed_only && output.open);
  });
  return result;
}

Run::Run(const Location& state, std::vector<Endpoint> sinks, FindDestination find_destination,
         std::string name)
    : layout_(state),
      id_{.run = std::move(name)},
      host_lock_(try_host_lock(id_.run)),
      sinks_(std::move(sinks)),
      find_destination_(std::move(find_destination)),
      ledger_(layout_) {
  Store& store = layout_.store();
  auto ledger_id = layout_.read_id();
  if (!ledger_id) {
    store.make_directories(layout_.runs());
    store.make_directory(layout_.entries());
  }
  // Before the ledger is read, so that nothing that this run needs is trimmed meanwhile.
  store.make_directory(layout_.run(id_.run));
  if (!ledger_id) {
    place(layout_.id(), random_hex(12) + '\n');
    ledger_id = layout_.read_id();
  }
  id_.ledger = ledger_id.value();
  place(own_file(run_record_name), encode(RunRecord{host_name(), getpid(), now_ms(), sinks_}));

  bool whole = false;
  as_live_run([&] { whole = ledger_.load_latest(); });
  confirm_alive();
  if (!whole) {
    const auto missing = ledger_.look([](const LedgerState& read) { return read.number + 1; });
    fail(Error::Kind::failed, "{} is missing, though later entries are there; restore it from a backup",
         store.url(layout_.entry(missing)));
  }
}

std::string Run::own_file(std::string_view name) const {
  return fmt::format("{}/{}", layout_.run(id_.run), name);
}

std::string Run::note_path(const std::string& staged) const {
  return own_file(std::string(note_prefix) + staged);
}

std::int64_t Run::confirm_alive() {
  const auto directory = layout_.store().stat(layout_.run(id_.run));
  if (!directory) throw Error(Error::Kind::superseded, taken_for_dead);
  return directory->modified_ms;
}

bool Run::is_retired() try {
  confirm_alive();
  return false;
} catch (const Error& error) {
  return error.kind() == Error::Kind::superseded;
}

void Run::as_live_run(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::unavailable) confirm_alive();
    throw;
  }
}

std::string Run::write_own_file(const std::function<void(FileWriter&)>& write) {
  std::string path = own_file(fmt::format("{}{}", unplaced_prefix, ++serial_));
  const std::unique_ptr<FileWriter> writer = layout_.store().create(path);
  write(*writer);
  writer->close();
  return path;
}

bool Run::place(const std::string& path, std::string_view contents) {
  return place(path, [&](FileWriter& writer) { writer.append(contents); });
}

bool Run::place(const std::string& path, const std::function<void(FileWriter&)>& write) {
  bool placed = false;
  as_live_run([&] {
    const std::string written = write_own_file(write);
    placed = unless(Error::Kind::exists, [&] { layout_.store().rename(written, path); });
    if (!placed) layout_.store().remove(written);
  });
  return placed;
}

bool Run::append(Entry& entry) {
  entry.run = id_.run;
  entry.serial = ++serial_;
  entry.time_ms = now_ms();
  std::optional<std::uint64_t> number;
  as_live_run([&] {
    const std::string text = encode(entry);
    const std::string written = write_own_file([&](FileWriter& writer) { writer.append(text); });
    number = ledger_.append(entry, text, written);
    if (!number) layout_.store().remove(written);
  });
  if (!number) return false;
  const bool made_segment = ledger_.look([&](const LedgerState& state) {
    return !state.segments.empty() && state.segments.back().last == *number;
  });
  if (made_segment || *number % snapshot_interval == 0) snapshot_turn_ = true;
  return true;
}

bool Run::take_snapshot_turn() {
  // Among many writers, an interval passes before the run that has the turn gets round to it.
  const std::uint64_t overdue = ledger_.is_crowded() ? 4 * snapshot_interval : snapshot_interval * 3 / 2;
  return snapshot_turn_.exchange(false) || ledger_.tail_length(overdue) > overdue;
}

bool Run::try_append(Entry entry) { return append(entry); }

void Run::commit(Entry batch) {
  if (!std::exchange(has_committed_, true)) {
    for (const Endpoint& sink : sinks_)
      batch.whereabouts[sink.name] = Whereabouts::of(find_destination_(sink));
  }
  if (!append(batch)) {
    const Range* range = ledger_.look([&](const LedgerState& state) { return state.find_conflict(batch); });
    fail(Error::Kind::superseded, "{} was moved by another worker or by `outfall seek`",
         range != nullptr ? range->split : "a split");
  }
  // All of this ends before the next commit, so that only a run's last commit can be unfinished.
  as_live_run([&] {
    for (const Endpoint& sink : sinks_) {
      const std::vector<Output> closed = outputs_of(batch.outputs, sink, true);
      if (closed.empty()) continue;
      Destination& destination = find_destination_(sink);
      destination.publish(id_, closed);
      for (const Output& output : closed) {
        if (output.visible) layout_.store().remove(note_path(output.staged));
      }
      destination.announce(closed);
    }
    if (const auto digest = ledger_.take_digest()) {
      if (!ledger_.is_crowded()) layout_.store().make_directory(layout_.recent());
      place(digest->path, digest->lines);
    }
  });
}

std::int64_t Run::reserve(std::string_view counter, std::int64_t least) {
  for (;;) {
    Range range{.split = std::string(counter)};
    range.from = ledger_.look([&](const LedgerState& state) { return state.position("", counter); });
    range.to.offset = range.from ? std::max(range.from->offset + 1, least) : least;
    if (try_append({.kind = Entry::Kind::reserve, .ranges = {range}})) return range.to.offset;
  }
}

std::string Run::agree(std::string_view name,
                       const std::function<std::string(const std::string& text)>& change) {
  for (;;) {
    Range range{.split = agreed_split(name)};
    range.from = ledger_.look([&](const LedgerState& state) { return state.position("", range.split); });
    const Position known = range.from.value_or(Position());
    range.to = {known.offset + 1, change(known.detail)};
    if (range.to.detail == known.detail || try_append({.kind = Entry::Kind::reserve, .ranges = {range}}))
      return range.to.detail;
  }
}

void Run::note(const Note& note) { place(note_path(note.staged), encode(note)); }

void Run::refresh() {
  ledger_.catch_up();
  confirm_alive();
}

// The name carries the news, because a rename costs one call and also sets the directory's time.
void Run::heartbeat() {
  as_live_run([&] {
    Store& store = layout_.store();
    ledger_.follow();
    const auto seen = ledger_.look([](const LedgerState& state) { return state.number; });
    const std::string next = own_file(fmt::format("{}{}-{}", heartbeat_prefix, seen, ++serial_));
    for (const FileInfo& file : store.list(layout_.run(id_.run))) {
      if (file.name.starts_with(heartbeat_prefix)) return store.rename(own_file(file.name), next);
    }
    write_file(store, next, "");
  });
}

void Run::hold(const std::string& source, int task, std::vector<std::string> splits) {
  const std::lock_guard lock(holdings_mutex_);
  held_[{source, task}] = std::move(splits);
}

void Run::show_holdings() {
  Holdings holdings;
  std::unique_lock lock(holdings_mutex_);
  for (const auto& [task, splits] : held_) {
    if (!splits.empty()) std::ranges::copy(splits, std::back_inserter(holdings.splits[task.first]));
  }
  lock.unlock();
  if (holdings == shown_) return;
  const std::string path = own_file(fmt::format("{}{:012}.json", holdings_prefix, ++serial_));
  place(path, encode(holdings));
  shown_ = std::move(holdings);
  if (const std::string before = std::exchange(shown_path_, path); !before.empty())
    layout_.store().remove(before);
}

void Run::record_error(std::string_view message) {
  layout_.store().remove(layout_.last_error());
  place(layout_.last_error(), encode(LastError{now_ms(), host_name(), log::redact(message)}));
}

void Run::finish() {
  for (const Endpoint& sink : sinks_) find_destination_(sink).discard(id_);
  layout_.store().remove(layout_.run(id_.run));
}

}  // namespace outfall
