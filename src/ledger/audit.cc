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

    RunFiles& run = runs_[entry.run];
    for (const auto& [sink, whereabouts] : entry.whereabouts)
      run.whereabouts[sink] = std::make_shared<Whereabouts>(whereabouts);
    if (entry.kind != Entry::Kind::commit) return;
    // An open file is in each later commit of its run.
    std::erase_if(run.last, [](const Output& output) { return output.open; });
    settle(run);
    std::ranges::remove_copy_if(entry.outputs, std::back_inserter(run.last), is_journaled);
  }

  // `present` are the runs that had a directory after `current` was read.
  Audit finish(const LedgerState& current, const std::set<std::string>& present) {
    if (state_.positions != current.positions)
      audit_.breaks.emplace_back("the newest snapshot has other positions than the entries add up to");
    for (auto& [name, run] : runs_) {
      if (present.contains(name)) {
        audit_.unsettled_files += run.last.size();
      } else {
        settle(run);
      }
    }
    std::ranges::sort(audit_.files, {},
                      [](const Audit::File& file) { return std::string_view(file.output.name); });
    audit_.entries = state_.number;
    audit_.records = state_.records;
    for (const auto& [source, positions] : state_.positions)
      audit_.splits += source.empty() ? 0 : positions.size();
    return std::move(audit_);
  }

 private:
  struct RunFiles {
    std::map<std::string, std::shared_ptr<const Whereabouts>> whereabouts;
    std::vector<Output> last;  // Of its last commit so far.
  };

  void settle(RunFiles& run) {
    for (Output& output : std::exchange(run.last, {})) {
      const std::shared_ptr<const Whereabouts> whereabouts = run.whereabouts[output.sink];
      audit_.files.push_back({std::move(output), whereabouts});
    }
  }

  Audit audit_;
  LedgerState state_;
  std::map<std::string, RunFiles> runs_;
};

// Empty if there is none.
std::string find_damage(const Location& file, const FileInfo& info, const Output& output,
                        bool length_only) try {
  if (info.size != output.length)
    return fmt::format("it has {} bytes, and {} were committed", show_count(info.size),
                       show_count(output.length));
  if (length_only) return {};
  constexpr std::size_t piece = 512 << 10;
  Buffer bytes;
  std::uint32_t sum = 0;
  const std::unique_ptr<Reader> reader = file.store->open(file.path, 0);
  while (const std::size_t size = reader->read(bytes.room(piece), piece))
    sum = crc32c({bytes.data(), size}, sum);
  return sum == output.crc32c ? "" : "its checksum is not the one that was committed";
} catch (const Error& error) {
  if (error.kind() != Error::Kind::failed) throw;
  return error.what();
}

}  // namespace

Audit audit_ledger(const Location& state) {
  const Layout layout(state);
  // A run that goes after this listing may have committed more, and one that comes is in the next.
  std::set<std::string> present = list_runs(layout);
  const LedgerStatus status = read_status(state);
  present.merge(list_runs(layout));
  Auditor auditor;
  read_history(layout, status.state.number, [&](const Entry& entry) { auditor.take(entry); });
  return auditor.finish(status.state, present);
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
