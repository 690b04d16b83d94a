#include "ledger/status.h"

#include "base/fail.h"
#include "base/times.h"
#include "ledger/json.h"
#include "ledger/retire.h"

namespace outfall {
namespace {

Holdings read_holdings(Store& store, const std::string& directory) {
  Holdings holdings;
  // The run removes each once it has stored the next.
  for (int tries = 0; tries < 3; ++tries) {
    std::string latest;
    for (const FileInfo& file : store.list(directory)) {
      if (file.name.starts_with(holdings_prefix)) latest = file.name;
    }
    if (latest.empty() || unless(Error::Kind::not_found, [&] {
          holdings = load<Holdings>(store, fmt::format("{}/{}", directory, latest));
        }))
      break;
  }
  return holdings;
}

}  // namespace

bool is_ledger(const Location& state) {
  const Layout layout(state);
  return state.store->stat(layout.id()) && state.store->stat(layout.runs());
}

LedgerStatus read_status(const Location& state) {
  const Layout layout(state);
  Store& store = layout.store();
  LedgerStatus status;
  // With no run of its own, this reader does not hold trimming back, and may have to start over.
  for (int tries = 1;; ++tries) {
    Ledger ledger(layout);
    bool whole = false;
    if (tries < 3) {
      unless(Error::Kind::not_found, [&] { whole = ledger.load_latest(); });
    } else {
      whole = ledger.load_latest();
    }
    status.state = ledger.look([](const LedgerState& read) { return read; });
    if (whole) break;
    if (tries == 3)
      fail(Error::Kind::failed, "{} is missing", store.url(layout.entry(status.state.number + 1)));
  }
  for (const FileInfo& run : store.list(layout.runs())) {
    unless(Error::Kind::not_found, [&] {
      status.workers.push_back(
          {run.name, load<RunRecord>(store, layout.run(run.name) + '/' + run_record_name), run.modified_ms,
           looks_alive(run, now_ms()), read_holdings(store, layout.run(run.name))});
    });
  }
  unless(Error::Kind::not_found, [&] { status.last_error = load<LastError>(store, layout.last_error()); });
  return status;
}

void record_seek(const Location& state, const Range& move) {
  Run run(state, {}, {});
  const bool moved = run.try_append({.kind = Entry::Kind::seek, .ranges = {move}});
  run.finish();
  if (!moved) fail(Error::Kind::superseded, "{} has moved meanwhile; try again", move.split);
}

}  // namespace outfall
