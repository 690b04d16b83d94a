#include "ledger/retire.h"

#include <algorithm>

#include "base/fail.h"
#include "ledger/json.h"

namespace outfall {
namespace {

std::vector<Output> last_outputs(Run& self, const std::string& run) {
  return self.ledger().look([&](const LedgerState& state) {
    const auto found = state.unfinished.find(run);
    return found == state.unfinished.end() ? std::vector<Output>() : found->second;
  });
}

// None if the run never got as far as its record, or is already being removed.
std::vector<Endpoint> recorded_sinks(Store& store, const std::string& directory) {
  std::vector<Endpoint> sinks;
  unless(Error::Kind::not_found,
         [&] { sinks = load<RunRecord>(store, directory + '/' + run_record_name).sinks; });
  return sinks;
}

std::vector<Note> read_notes(Store& store, const std::string& directory) {
  std::vector<Note> notes;
  for (const FileInfo& file : list_if_present(store, directory)) {
    if (!file.name.starts_with(note_prefix)) continue;
    unless(Error::Kind::not_found, [&] { notes.push_back(load<Note>(store, directory + '/' + file.name)); });
  }
  return notes;
}

// Sorted.
std::vector<std::string> others_alive(Run& self) {
  const std::int64_t now_ms = self.confirm_alive();
  std::vector<std::string> alive;
  for (const FileInfo& run : self.layout().store().list(self.layout().runs())) {
    if (run.name != self.id().run && looks_alive(run, now_ms)) alive.push_back(run.name);
  }
  return alive;
}

}  // namespace

// In the order in which a run passes through them, so that one in passage is not missed.
std::set<std::string> list_runs(const Layout& layout) {
  std::set<std::string> runs;
  for (const FileInfo& run : layout.store().list(layout.runs())) runs.insert(run.name);
  for (const FileInfo& run : list_if_present(layout.store(), layout.retiring())) runs.insert(run.name);
  return runs;
}

bool looks_alive(const FileInfo& run, std::int64_t now_ms) {
  return is_alive_here(run.name).value_or(true) && Duration(now_ms - run.modified_ms) < heartbeat_timeout;
}

bool is_alone(Run& self) { return others_alive(self).empty(); }

bool is_first_alive(Run& self) {
  const std::vector<std::string> others = others_alive(self);
  return others.empty() || self.id().run < others.front();
}

std::vector<std::string> find_dead_runs(Run& self) {
  const Layout& layout = self.layout();
  // Our own heartbeat stands in for the store's clock, so the hosts' clocks need not agree.
  const std::int64_t now_ms = self.confirm_alive();
  std::vector<std::string> dead;
  for (const FileInfo& run : layout.store().list(layout.runs())) {
    if (run.name != self.id().run && !looks_alive(run, now_ms)) dead.push_back(run.name);
  }
  for (const FileInfo& run : list_if_present(layout.store(), layout.retiring())) dead.push_back(run.name);
  return dead;
}

void fence(Run& self, const std::string& run) {
  const Layout& layout = self.layout();
  Store& store = layout.store();
  const std::string directory = layout.retiring(run);
  store.make_directory(layout.retiring());
  unless(Error::Kind::not_found, [&] { store.rename(layout.run(run), directory); });
  // On a local disk, a rename that has already found the directory would still succeed.
  for (const FileInfo& file : list_if_present(store, directory)) {
    if (file.name.starts_with(unplaced_prefix)) store.remove(directory + '/' + file.name);
  }

  if (run != self.id().run) {
    self.refresh();
  } else {
    self.ledger().catch_up();  // Its directory holds trimming back for as long as the record is in it.
  }
}

// The order of these steps is what makes retiring safe: see docs/ledger.md.
void retire(Run& self, const std::string& run) {
  Store& store = self.layout().store();
  const std::string directory = self.layout().retiring(run);
  fence(self, run);
  // Before the record and the notes: the ledger forgets a run's last commit only once those are gone.
  const std::vector<Output> outputs = last_outputs(self, run);
  const std::vector<Endpoint> sinks = recorded_sinks(store, directory);
  const std::vector<Note> notes = read_notes(store, directory);

  const RunId id{self.id().ledger, run};
  for (const Endpoint& sink : sinks) {
    std::vector<Note> own_notes;
    for (const Note& note : notes) {
      if (note.sink == sink.name) own_notes.push_back(note);
    }
    const std::vector<Output> own_outputs = outputs_of(outputs, sink, false);
    Destination& destination = self.find_destination()(sink);
    destination.recover(id, own_outputs, own_notes);
    destination.announce(own_outputs);
  }
  // Only now, because sinks with the same URL share a staging directory.
  for (const Endpoint& sink : sinks) self.find_destination()(sink).discard(id);
  store.remove(directory);
}

void sweep(Run& self, Destination& destination, const std::vector<std::string>& staged) {
  if (staged.empty()) return;
  const std::set<std::string> present = list_runs(self.layout());
  for (const std::string& run : staged) {
    if (!present.contains(run)) destination.discard({self.id().ledger, run});
  }
}

void publish_for(Run& self, const std::string& run) {
  const std::vector<Output> outputs = last_outputs(self, run);
  for (const Endpoint& sink : recorded_sinks(self.layout().store(), self.layout().run(run))) {
    self.find_destination()(sink).publish({self.id().ledger, run}, outputs_of(outputs, sink, true));
  }
}

}  // namespace outfall
