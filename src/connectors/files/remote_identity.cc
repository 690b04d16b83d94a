#include "connectors/files/remote_identity.h"

#include <algorithm>
#include <map>

#include "base/times.h"
#include "connectors/files/readiness.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

// Many files can have one size and time, and each try is a transfer.
constexpr std::size_t most_tries = 8;

// The span of times that a listed one stands for.
std::pair<std::int64_t, std::int64_t> span_of(const FileInfo& listed) {
  return {listed.modified_ms, listed.modified_ms + std::max<std::int64_t>(listed.rounded_to_ms, 1)};
}

std::string_view name_in(std::string_view url) { return url.substr(url.rfind('/') + 1); }

// The bookmarks whose names are gone or may lead to changed files, among which others find their origins.
class Strays {
 public:
  explicit Strays(const Options& options) : options_(options) {}

  void add(const std::string& split, const Bookmark& mark, const ListedFile* successor) {
    Stray& stray = strays_.emplace_back(Stray{split, &mark, successor});
    if (!successor || !same_version(mark.file, successor->info)) {
      by_version_.emplace(std::tuple(mark.file.size, mark.file.modified_ms), &stray);
      by_name_.emplace(std::tuple(mark.file.size, name_in(split)), &stray);
    }
    if (is_temporary(split)) {
      by_family_.emplace(stray.split.substr(0, split.rfind('.')), &stray);
    } else if (const std::string_view family = family_of(options_, split); family == split || mark.renamed) {
      by_family_.emplace(family, &stray);
    }
  }

  // Empty if it has none.
  std::string_view take_origin_of(const ListedFile& file) {
    for (Stray* stray : candidates_for(file)) {
      if (!still_holds(options_, file, *stray->mark)) continue;
      // If its own name still has those bytes, this is a copy.
      stray->taken = true;
      if (!stray->successor || !still_holds(options_, *stray->successor, *stray->mark)) return stray->split;
    }
    return {};
  }

 private:
  struct Stray {
    std::string_view split;
    const Bookmark* mark;
    const ListedFile* successor;
    bool taken = false;
  };

  std::vector<Stray*> candidates_for(const ListedFile& file) {
    const auto [from, until] = span_of(file.info);
    const std::uint64_t size = file.info.size;
    std::vector<Stray*> found;
    const auto gather = [&](auto& index, auto range, auto fits) {
      for (auto at = range.first; at != range.second && found.size() < most_tries;) {
        Stray* stray = at->second;
        at = stray->taken ? index.erase(at) : std::next(at);
        if (!stray->taken && stray->split != file.url && fits(*stray) &&
            std::ranges::count(found, stray) == 0)
          found.push_back(stray);
      }
    };
    const auto is_as_old = [&, from = from, until = until](const Stray& stray) {
      return stray.mark->file.modified_ms >= from && stray.mark->file.modified_ms < until;
    };
    // A source of one file has its time from no listing, and so perhaps in another zone.
    const auto is_no_newer = [&, until = until](const Stray& stray) {
      return stray.mark->file.modified_ms <
             until + (stray.split == options_.root.url() ? zones_differ_by.count() : 0);
    };
    gather(by_name_, by_name_.equal_range({size, file.info.name}), is_as_old);
    gather(by_version_,
           std::pair(by_version_.lower_bound({size, from}), by_version_.lower_bound({size, until})),
           is_as_old);
    gather(by_family_, by_family_.equal_range(file.url), is_no_newer);
    gather(by_family_, by_family_.equal_range(family_of(options_, file.url)), is_no_newer);
    return found;
  }

  const Options& options_;
  std::deque<Stray> strays_;
  std::multimap<std::tuple<std::uint64_t, std::int64_t>, Stray*> by_version_;
  std::multimap<std::tuple<std::uint64_t, std::string_view>, Stray*> by_name_;
  std::multimap<std::string_view, Stray*> by_family_;  // Those that may have grown before they were renamed.
};

// A ledger can hold other sources, whose files are not gone just because this one does not list them.
bool is_within(const std::string& root, const std::string& split) {
  return split == root || split.starts_with(root.ends_with('/') ? root : root + '/');
}

}  // namespace

Origins identify_remote(const Options& options, const std::vector<ListedFile*>& files,
                        const KnownFiles& known) {
  std::unordered_map<const Bookmark*, const ListedFile*> present;
  std::vector<const ListedFile*> unknown;
  for (ListedFile* file : files) {
    FileInfo& info = file->info;
    info.id = std::string();
    const Bookmark* mark = known.at(file->url);
    const auto [from, until] = span_of(info);
    if (mark) present.emplace(mark, file);
    if (mark && mark->file.size == info.size && mark->file.modified_ms >= from &&
        mark->file.modified_ms < until) {
      info.modified_ms = mark->file.modified_ms;
    } else if (info.size > 0 && (!mark || mark->file.modified_ms != 0)) {
      unknown.push_back(file);
    }
  }
  if (unknown.empty()) return {};

  Strays strays(options);
  const std::string root = options.root.url();
  for (const auto& [split, mark] : known.all()) {
    if (mark.offset == 0 || mark.stage == Stage::spent) continue;
    const auto found = present.find(&mark);
    const ListedFile* successor = found == present.end() ? nullptr : found->second;
    if (successor ? !same_version(mark.file, successor->info) || may_hide_a_change(successor->info, mark)
                  : is_within(root, split))
      strays.add(split, mark, successor);
  }
  Origins origins;
  for (const ListedFile* file : unknown) {
    if (const std::string_view origin = strays.take_origin_of(*file); !origin.empty())
      origins.emplace(file, origin);
  }
  return origins;
}

void take_over_from_other_schemes(const Options& options, SpoutContext& context) {
  const std::string root = options.root.url();
  if (!root.starts_with("ftp")) return;
  const std::string scheme = root.substr(0, root.find(':'));
  Positions starts;
  context.walk_committed()([&](const std::string& split, const Position& position) {
    const std::size_t colon = split.find(':');
    if (!split.starts_with("ftp") || split.substr(0, colon) == scheme) return;
    const std::string name = scheme + split.substr(colon);
    if (is_within(root, name) && position.time_ms >= starts[name].time_ms) starts[name] = position;
  });
  std::erase_if(starts, [&](const auto& start) { return context.committed(start.first).has_value(); });
  if (!starts.empty()) context.pin(starts);
}

std::int64_t refined_time(const FileInfo& listed, std::int64_t exact_ms) {
  const std::int64_t unit = listed.rounded_to_ms;
  return unit == 0 ? listed.modified_ms : listed.modified_ms - listed.modified_ms % unit + exact_ms % unit;
}

bool may_hide_a_change(const FileInfo& listed, const KnownFile& known) {
  // Zones differ by quarters of an hour.
  const Duration later = Duration(known.read_ms - listed_time(listed)) + zones_differ_by;
  return Duration(listed.rounded_to_ms) == 1min && later > 0s && later < 2 * zones_differ_by &&
         later % 15min < 1min;
}

bool is_past_its_minute(std::int64_t read_ms) { return Duration(now_ms() - read_ms) > 1min; }

}  // namespace outfall::files
