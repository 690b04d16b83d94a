#include "ledger/audit.h"

#include <algorithm>
#include <set>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"
#include "ledger/history.h"
#include "ledger/retire.h"
#include "ledger/status.h"

namespace outfall {
namespace {

std::string describe(const std::optional<Position>& position) {
  return position ? std::to_string(position->offset) : "its start";
}

class Auditor {
 public:
  // `present` are the runs that had a directory just before or after the last entry to be taken was read.
  Auditor(std::set<std::string> present, const std::function<void(Audit::File)>& visit)
      : present_(std::move(present)), visit_(visit) {}

  void take(const Entry& entry) {
    for (const Range& range : entry.ranges) {
      if (const auto reached = state_.position(range.source, range.split); reached != range.from) {
        audit_.breaks.push_back(
            fmt::format("entry {} takes {} on from {}, but the entries before it end at {}",
                        state_.number + 1, range.split, describe(range.from), describe(reached)));
      }
      if (entry.kind == Entry::Kind::seek) audit_.seeks.push_back({entry.time_ms, range});
    }
    state_.apply(entry);
    state_.forget_run(entry.run);
    state_.clocks.clear();

    if (entry.kind != Entry::Kind::commit) return;
    RunFiles& run = runs_[entry.run];
    if (!entry.whereabouts.empty()) run.places = &*places_.insert(entry.whereabouts).first;
    // An open file is in each later commit of its run.
    std::erase_if(run.last, [](const Output& output) { return output.open; });
    settle(run);
    std::ranges::remove_copy_if(entry.outputs, std::back_inserter(run.last), is_journaled);
    if (!present_.contains(entry.run) && std::ranges::none_of(run.last, &Output::open)) settle(run);
  }

  Audit finish(const LedgerState& current) {
    const Sum sum = sum_of(state_);
    if (sum != sum_of(current))
      audit_.breaks.emplace_back("the newest snapshot has other positions than the entries add up to");
    for (auto& [name, run] : runs_) {
      if (present_.contains(name)) {
        audit_.unsettled_files += run.last.size();
      } else {
        settle(run);
      }
    }
    audit_.entries = state_.number;
    audit_.records = state_.records;
    audit_.splits = sum.splits;
    return std::move(audit_);
  }

 private:
  using Places = std::map<std::string, Whereabouts>;  // By sink.
  struct RunFiles {
    const Places* places = nullptr;
    std::vector<Output> last;  // Of its last commit so far.
  };
  struct Sum {
    std::size_t splits = 0;
    std::uint64_t hash = 0;

    bool operator==(const Sum&) const = default;
  };

  static Sum sum_of(const LedgerState& state) {
    Sum sum;
    for (const auto& source : state.positions) {
      sum.hash = hash64(source.first, sum.hash);
      state.walk(source.first)([&](const std::string& split, const Position& position) {
        sum.splits += source.first.empty() ? 0 : 1;
        sum.hash = hash64(position.detail, hash64(split, sum.hash + position.offset) + position.time_ms);
      });
    }
    return sum;
  }

  void settle(RunFiles& run) {
    for (Output& output : std::exchange(run.last, std::vector<Output>())) {
      const bool is_placed = run.places != nullptr && run.places->contains(output.sink);
      const Whereabouts* whereabouts = is_placed ? &run.places->at(output.sink) : nullptr;
      visit_({std::move(output), whereabouts});
    }
  }

  const std::set<std::string> present_;
  const std::function<void(Audit::File)>& visit_;
  Audit audit_;
  LedgerState state_;
  std::set<Places> places_;
  std::map<std::string, RunFiles> runs_;
};

// Empty if there is none.
std::string find_damage(const Location& file, const FileInfo& info, const Output& output,
                        bool length_only) try {
  if (info.size != output.length)
    return fmt::format("it has {} bytes, and {} were committed", show_count(info.size),
                       show_count(output.length));
  if (length_only) return {};
  std::uint32_t sum = 0;
  read_pieces(*file.store->open(file.path, 0), [&](std::string_view piece) { sum = crc32c(piece, sum); });
  return sum == output.crc32c ? "" : "its checksum is not the one that was committed";
} catch (const Error& error) {
  if (error.kind() != Error::Kind::failed) throw;
  return error.what();
}

}  // namespace

Audit audit_ledger(const Location& state, const std::function<void(Audit::File)>& visit) {
  const Layout layout(state);
  // A run that goes after this listing may have committed more, and one that comes is in the next.
  std::set<std::string> present = list_runs(layout);
  const LedgerStatus status = read_status(state);
  present.merge(list_runs(layout));
  Auditor auditor(std::move(present), visit);
  read_history(layout, status.state.number, [&](const Entry& entry) { auditor.take(entry); });
  return auditor.finish(status.state);
}

FileVerdict check_file(const Output& output, const std::vector<Location>& directories, bool length_only) {
  using enum FileVerdict::Kind;
  for (const Location& directory : directories) {
    const Location file{directory.store, directory / output.name};
    const std::optional<FileInfo> info = file.store->stat(file.path);
    std::string damage;
    if (!info ||
        !unless(Error::Kind::not_found, [&] { damage = find_damage(file, *info, output, length_only); }))
      continue;
    return {!damage.empty()                    ? damaged
            : &directory == directories.data() ? intact
                                               : moved,
            file.url(), damage};
  }
  return {removed, directories.front().store->url(directories.front() / output.name)};
}

}  // namespace outfall
