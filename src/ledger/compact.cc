#include "ledger/compact.h"

#include <algorithm>

#include "base/fail.h"
#include "ledger/bundle.h"
#include "ledger/json.h"
#include "ledger/retire.h"
#include "ledger/segment.h"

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

LineVisitor copying_to(FileWriter& writer) {
  return [&writer](std::string_view line, const std::string& /*url*/) { writer.append(line); };
}

// Joins the first long stretch of small archives, so that the directory stays short. Another run may be doing
// the same.
void join_archives(Run& self, const std::vector<Bundle>& archives) {
  constexpr std::uint64_t small_size = 4 << 20;
  Store& store = self.layout().store();
  const auto is_small = [](const Bundle& archive, std::uint64_t size) { return archive.size < size; };
  const auto count = static_cast<std::ptrdiff_t>(self.archives_to_join);
  const auto start = std::search_n(archives.begin(), archives.end(), count, small_size, is_small);
  if (start == archives.end()) return;
  const std::vector<Bundle> parts(start, start + count);
  const std::uint64_t first = std::ranges::min(parts, {}, &Bundle::first).first;
  const std::string joined = self.layout().archive(first, parts.back().last);
  const bool whole = unless(Error::Kind::not_found, [&] {
    self.place(joined, [&](FileWriter& writer) {
      if (read_bundles(store, parts, first, parts.back().last, copying_to(writer)) <= parts.back().last)
        fail(Error::Kind::not_found, "an archive has gone");
    });
  });
  for (const Bundle& part : parts) {
    if (whole && part.path != joined) store.remove(part.path);
  }
}

// False if another run is trimming the same entries.
bool archive(Run& self, std::uint64_t last) {
  const Layout& layout = self.layout();
  Store& store = layout.store();
  const std::vector<Bundle> archives = list_bundles(store, layout.history());
  const std::uint64_t first = archives.empty() ? 1 : archives.back().last + 1;
  if (first > last) return true;
  store.make_directory(layout.history());
  const bool whole = unless(Error::Kind::not_found, [&] {
    self.place(layout.archive(first, last), [&](FileWriter& writer) {
      std::uint64_t next =
          read_bundles(store, list_bundles(store, layout.recent()), first, last, copying_to(writer));
      for (; next <= last; ++next) writer.append(read_file(store, layout.entry(next)));
    });
  });
  if (whole) join_archives(self, archives);
  return whole;
}

// Removes those that were merged away by the time of the oldest snapshot that is kept.
void trim_segments(const Layout& layout, std::uint64_t oldest) {
  Store& store = layout.store();
  std::vector<Bundle> unused = list_bundles(store, layout.segments());
  std::erase_if(unused, [&](const Bundle& segment) { return segment.last > oldest; });
  if (unused.empty()) return;
  // If a snapshot has gone, so has the need to trim up to it.
  unless(Error::Kind::not_found, [&] {
    for (const std::uint64_t number : layout.numbers(layout.snapshots())) {
      for (const SegmentLabel& label : load<LedgerState>(store, layout.snapshot(number)).segments) {
        std::erase_if(unused, [&](const Bundle& segment) {
          return segment.first == label.first && segment.last == label.last;
        });
      }
    }
    for (const Bundle& segment : unused) store.remove(segment.path);
  });
}

void store_segments(Run& self, const LedgerState& state) {
  const Layout& layout = self.layout();
  for (const SegmentLabel& label : state.segments) {
    const std::string path = layout.segment(label.first, label.last);
    if (layout.store().stat(path)) continue;
    layout.store().make_directory(layout.segments());
    self.place(path, [&](FileWriter& writer) {
      label.contents->copy_to([&](std::string_view bytes) { writer.append(bytes); });
    });
  }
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
  const std::uint64_t oldest = snapshots.back();
  for (const Bundle& digest : list_bundles(layout.store(), layout.recent())) {
    if (digest.last <= oldest) layout.store().remove(digest.path);
  }
  snapshots.pop_back();
  for (const std::uint64_t number : snapshots) layout.store().remove(layout.snapshot(number));
  trim_segments(layout, oldest);
}

}  // namespace

void compact(Run& self) {
  const Layout& layout = self.layout();
  const LedgerState state = self.ledger().snapshot([&] { return list_runs(layout); });
  if (state.number == 0) return;
  store_segments(self, state);
  layout.store().make_directory(layout.snapshots());
  self.place(layout.snapshot(state.number), encode(state));
  trim(self, state.number);
}

}  // namespace outfall
