#include "ledger/compact.h"

#include <algorithm>

#include "base/fail.h"
#include "ledger/json.h"
#include "ledger/retire.h"

namespace outfall {
namespace {

// Zero if the run has had no heartbeat yet, or has just moved.
std::uint64_t read_by(const Layout& layout, const std::string& run) {
  for (const FileInfo& file : list_if_present(layout.store(), layout.run(run))) {
    if (file.name.starts_with(heartbeat_prefix)) {
      return leading_number(std::string_view(file.name).substr(heartbeat_prefix.size())).value_or(0);
    }
  }
  return 0;
}

// False if another run is trimming the same entries.
bool archive(Run& self, std::uint64_t last) {
  const Layout& layout = self.layout();
  const auto archived = layout.numbers(layout.history());
  const std::uint64_t first = archived.empty() ? 1 : archived.back() + 1;
  if (first > last) return true;
  std::string lines;
  const bool whole = unless(Error::Kind::not_found, [&] {
    for (std::uint64_t n = first; n <= last; ++n) lines += read_file(layout.store(), layout.entry(n));
  });
  if (!whole) return false;
  layout.store().make_directory(layout.history());
  self.place(layout.archive(first, last), lines);
  return true;
}

// A run commits only above what it has read. So while nothing unread is trimmed, no run can take a
// number that was used before.
void trim(Run& self, std::uint64_t read_by_self) {
  const Layout& layout = self.layout();
  // Listed before the runs: a run that starts later begins from one of these, or from a newer one.
  std::vector<std::uint64_t> snapshots = layout.numbers(layout.snapshots());
  std::uint64_t read_by_all = read_by_self;
  for (const std::string& run : list_runs(layout)) {
    if (run != self.id().run) read_by_all = std::min(read_by_all, read_by(layout, run));
  }
  std::erase_if(snapshots, [&](std::uint64_t number) { return number > read_by_all; });
  if (snapshots.empty() || !archive(self, snapshots.back())) return;

  for (const std::uint64_t number : layout.numbers(layout.entries())) {
    if (number <= snapshots.back()) layout.store().remove(layout.entry(number));
  }
  snapshots.pop_back();
  for (const std::uint64_t number : snapshots) layout.store().remove(layout.snapshot(number));
}

}  // namespace

void compact(Run& self) {
  const Layout& layout = self.layout();
  const LedgerState state = self.ledger().snapshot([&] { return list_runs(layout); });
  if (state.number == 0) return;
  layout.store().make_directory(layout.snapshots());
  self.place(layout.snapshot(state.number), encode(state));
  trim(self, state.number);
}

}  // namespace outfall
