#include "connectors/files/readiness.h"

#include "base/times.h"
#include "connectors/files/content.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;

// A watched file that has not changed for this long is taken to have no writer.
constexpr Duration abandoned_after = 5min;
// The writer of a rotated file may add to it until it notices.
constexpr Duration settled_after = 5s;

Duration age_of(const ListedFile& file) {
  return Duration(std::max<std::int64_t>(0, now_ms() - file.info.modified_ms));
}

}  // namespace

bool is_ready(const Options& options, const ListedFile& file) {
  if (options.ready_age && age_of(file) < *options.ready_age) return false;
  // A file that is only followed under a new name had its marker under the old one.
  return options.ready_marker.empty() || file.marked || !file.selected;
}

bool may_be_written(const Options& options, const ListedFile& file) {
  return options.watch && !options.ready_age && options.ready_marker.empty() &&
         age_of(file) < abandoned_after;
}

Stage goal_of(const Options& options, const ListedFile& file, bool renamed) {
  if (!may_be_written(options, file)) return options.takes_away && file.selected ? Stage::spent : Stage::done;
  const bool ends_here = (renamed || is_compressed(options, file)) && age_of(file) >= settled_after;
  return ends_here ? Stage::done : Stage::waiting;
}

}  // namespace outfall::files
