#include "connectors/files/readiness.h"

#include <algorithm>
#include <array>

#include "base/times.h"
#include "connectors/files/content.h"

namespace outfall::files {
namespace {

Duration age_of(const ListedFile& file) {
  if (file.info.rounded_to_ms != 0) return file.quiet;
  return std::max(file.quiet, Duration(now_ms() - file.info.modified_ms));
}

}  // namespace

bool is_vouched_for(const Options& options) { return options.ready_age || !options.ready_marker.empty(); }

bool is_ready(const Options& options, const ListedFile& file) {
  // However long it rests, it is an upload that broke off, and may be resumed.
  const bool is_asked_for =
      is_vouched_for(options) || !options.match.empty() || file.path == options.root.path;
  if (options.is_remote() && is_temporary(file.info.name) && !is_asked_for) return false;
  if (options.ready_age && file.info.rounded_to_ms == 0 && age_of(file) < *options.ready_age) return false;
  // A file that is only followed under a new name had its marker under the old one.
  return options.ready_marker.empty() || file.marked || !file.selected;
}

bool may_be_written(const Options& options, const ListedFile& file) {
  if (options.is_remote() && is_compressed(options, file)) return false;
  return options.watch && !is_vouched_for(options) && age_of(file) < abandoned_after;
}

bool has_writer(const Options& options, const ListedFile& file, Duration doubt) {
  const Writers writers = options.root.store->writers_of(file.path);
  if (writers != Writers::unknown) return writers == Writers::some;
  return !is_vouched_for(options) && age_of(file) < doubt;
}

bool may_be_uploading(const Options& options, const ListedFile& file) {
  return options.is_remote() && !is_vouched_for(options) && (file.quiet < longest_pause || file.looks_paused);
}

Stage goal_of(const Options& options, const ListedFile& file, bool renamed) {
  if (!may_be_written(options, file)) return options.takes_away && file.selected ? Stage::spent : Stage::done;
  const bool ends_here = (renamed || is_compressed(options, file)) && age_of(file) >= settled_after;
  return ends_here ? Stage::done : Stage::waiting;
}

bool is_temporary(std::string_view name) {
  constexpr std::array endings{".part", ".partial", ".filepart", ".tmp", ".temp", ".uploading"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

}  // namespace outfall::files
