#include "connectors/files/uploads.h"

#include "base/checksum.h"
#include "base/fail.h"
#include "base/times.h"
#include "connectors/files/content.h"
#include "connectors/files/readiness.h"
#include "connectors/files/remote_identity.h"

namespace outfall::files {
namespace {

bool ends_with_line_break(const Options& options, const ListedFile& file) {
  if (file.info.size == 0) return true;
  constexpr std::size_t widest = 4;
  Buffer tail;
  Content(options, file, file.info.size - std::min<std::uint64_t>(file.info.size, widest))
      .read(tail, widest + 1);
  // In UTF-16, a zero byte may follow.
  const std::size_t last = tail.view().find_last_not_of('\0');
  return last != std::string::npos && tail.view()[last] == '\n';
}

Duration rest_of(const ListedFile& file) { return std::max(file.quiet, Duration(now_ms() - file.exact_ms)); }

// A compressed file shows whether it is whole, and under `watch` every plain one is waited for as long.
bool needs_longer_wait(const Options& options, const ListedFile& file) {
  return !options.watch && !is_vouched_for(options) && !is_compressed(options, file);
}

}  // namespace

void Uploads::begin(Clock::time_point asked) {
  asked_ = asked;
  answered_ = Clock::now();
  earlier_ = std::exchange(latest_, {});
}

bool Uploads::observe(const Options& options, ListedFile& file) {
  const FileInfo& info = file.info;
  const Duration least_age = Duration(now_ms() - info.modified_ms - info.rounded_to_ms) - zones_differ_by;
  if (least_age > abandoned_after) {
    file.quiet = least_age;
    return true;
  }
  const std::uint64_t key = hash64(file.url);
  const auto before = earlier_.find(key);
  const bool is_new = before == earlier_.end();
  Sighting sighting{info.size, listed_time(info), answered_, is_temporary(info.name)};
  if (!is_new && before->second.size == sighting.size && before->second.time_ms == sighting.time_ms) {
    sighting = before->second;
    file.quiet = std::chrono::duration_cast<Duration>(asked_ - sighting.since);
  } else if (!is_new && sighting.time_ms >= before->second.time_ms) {
    // A sender that sets the time back, to its own file's, has finished.
    sighting.paused_until = answered_ + abandoned_after;
  }
  file.looks_paused = asked_ < sighting.paused_until && needs_longer_wait(options, file);
  latest_[key] = sighting;
  // A compressed file shows whether it is whole, so for that the server's clock may be believed.
  return !sighting.suspect && (file.quiet >= settled_after || (is_new && is_compressed(options, file)));
}

void Uploads::suspect(const ListedFile& file) {
  const auto found = latest_.find(hash64(file.url));
  if (found == latest_.end()) return;
  found->second.suspect = true;
  found->second.paused_until = Clock::now() + abandoned_after - rest_of(file);
}

Finding inspect(const Options& options, Job& job) {
  ListedFile& file = job.file;
  const auto now = options.root.store->stat(file.path);
  if (!now || now->directory) fail(Error::Kind::not_found, "it is listed, but the server does not find it");
  if (now->size != file.info.size) return Finding::arriving;
  file.exact_ms = now->modified_ms;
  file.info.modified_ms = refined_time(file.info, file.exact_ms);
  if (!job.reads) return Finding::ready;

  const Duration age = rest_of(file);
  if (options.ready_age && age < *options.ready_age) return Finding::too_young;
  if (!may_be_uploading(options, file) && (age >= abandoned_after || !needs_longer_wait(options, file)))
    return Finding::ready;
  if (!is_compressed(options, file))
    return ends_with_line_break(options, file) ? Finding::ready : Finding::unfinished;
  if (age >= longest_pause) job.goal = Stage::done;
  return age >= longest_pause || file.quiet >= settled_after ? Finding::ready : Finding::arriving;
}

}  // namespace outfall::files
