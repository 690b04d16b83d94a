#include "ledger/crew.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"

namespace outfall {
namespace {

// Sooner than it is retired, since a wrong guess here costs less.
constexpr Duration absent_after = 4 * heartbeat_interval;

// An empty directory named GROUP-RUN-WORD, so that one listing shows all.
struct Badge {
  std::string path;
  std::string group;
  std::string run;
  std::string word;
};

std::vector<Badge> list_badges(const Layout& layout) {
  std::vector<Badge> badges;
  for (const FileInfo& file : list_if_present(layout.store(), layout.crew())) {
    if (const auto parts = split(file.name, '-'); parts.size() == 3)
      badges.push_back({layout.crew() + '/' + file.name, parts[0], parts[1], parts[2]});
  }
  return badges;
}

}  // namespace

std::vector<std::string> meet_crew(Run& self, std::string_view group, std::string_view word) {
  const Layout& layout = self.layout();
  Store& store = layout.store();
  const std::string key = fmt::format("{:016x}", hash64(group));
  const std::string path = fmt::format("{}/{}-{}-{}", layout.crew(), key, self.id().run, word);
  const auto is_own = [&](const Badge& badge) { return badge.group == key && badge.run == self.id().run; };

  std::vector<Badge> badges = list_badges(layout);
  self.as_live_run([&] {
    if (const auto own = std::ranges::find_if(badges, is_own); own == badges.end()) {
      store.make_directory(layout.crew());
      store.make_directory(path);
      badges = list_badges(layout);  // So that of two who come at once, at least one sees the other.
    } else if (own->path != path) {
      store.rename(own->path, path);
    }
  });
  std::erase_if(badges, is_own);
  if (badges.empty()) return {};

  std::map<std::string, std::int64_t> heartbeats;
  std::int64_t latest_ms = 0;
  for (const FileInfo& run : store.list(layout.runs())) {
    heartbeats[run.name] = run.modified_ms;
    latest_ms = std::max(latest_ms, run.modified_ms);
  }
  std::vector<std::string> words;
  for (Badge& badge : badges) {
    if (const auto heartbeat = heartbeats.find(badge.run); heartbeat == heartbeats.end()) {
      store.remove(badge.path);
    } else if (badge.group == key && Duration(latest_ms - heartbeat->second) < absent_after &&
               is_alive_here(badge.run).value_or(true)) {
      words.push_back(std::move(badge.word));
    }
  }
  return words;
}

}  // namespace outfall
