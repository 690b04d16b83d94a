#include "connectors/files/rotated_copies.h"

#include <algorithm>
#include <map>

#include "base/checksum.h"
#include "connectors/files/content.h"
#include "connectors/files/file_reading.h"
#include "connectors/files/readiness.h"

namespace outfall::files {
namespace {

bool has_tail(const Options& options, const ListedFile& file, const Bookmark& mark) {
  const std::size_t size = std::min<std::uint64_t>(mark.offset, Fingerprint::tail_size);
  Buffer tail;
  // One byte more, so that a transfer that ends there is seen to end, and its connection is kept.
  Content(options, file, mark.offset - size).read(tail, size + 1);
  return crc32c(tail.view().substr(0, size)) == mark.tail_crc;
}

bool was_truncated(const Options& options, const ListedFile& file, const Bookmark& mark) {
  if (same_version(mark.file, file.info)) return false;
  if (file.info.size < mark.file.size) return true;
  bool holds = true;
  fault_of([&] { holds = has_tail(options, file, mark); });
  return !holds;
}

bool is_unread(const ListedFile& file, const KnownFiles& known) {
  const auto* before = known.with_id(file.info.id);
  return !before || (before->first == file.url && before->second.offset == 0);
}

bool starts_alike(const Options& options, const ListedFile& copy, const ListedFile& log) {
  constexpr std::size_t enough = 4 << 10;
  bool alike = true;  // If either has just gone, another look is due.
  fault_of(
      [&] { alike = Content(options, log).peek(enough).starts_with(Content(options, copy).peek(enough)); });
  return alike;
}

// A rotation has the copy open until it has truncated the log, or until just before it removes it.
bool is_being_copied(const Options& options, const ListedFile& log, const ListedFile& copy) {
  const bool is_open = has_writer(options, copy, settled_after);
  return (is_open && (is_compressed(options, copy) || starts_alike(options, copy, log))) ||
         has_shrunk(options, log);
}

}  // namespace

std::int64_t latest_time_of(const FileInfo& file) {
  return file.modified_ms + (file.modified_ms % 1000 == 0 ? 999 : 0);
}

std::string_view without_codec(const Options& options, std::string_view url) {
  if (const CodecType* codec = options.registry->codec_of_file(url))
    url.remove_suffix(codec->extension.size());
  return url;
}

std::string_view family_of(const Options& options, std::string_view url) {
  url = without_codec(options, url);
  return url.substr(0, url.find_first_of("._-", url.find_last_not_of("0123456789._-") + 1));
}

bool still_holds(const Options& options, const ListedFile& file, const Bookmark& mark) {
  bool holds = false;
  fault_of([&] {
    if (!is_compressed(options, file)) {
      holds = file.info.size >= mark.offset && has_tail(options, file, mark);
      return;
    }
    // A place inside a line cannot be asked for, but it is likely to be the end.
    const Bookmark found =
        bookmark_at(options, file, mark.unended > 0 ? std::nullopt : std::optional(mark.offset));
    holds = found.offset == mark.offset && found.tail_crc == mark.tail_crc;
  });
  return holds;
}

Origins find_rotated_copies(const Options& options, const std::vector<ListedFile*>& files,
                            const KnownFiles& known) {
  std::vector<const ListedFile*> unread;
  for (const ListedFile* file : files) {
    if (is_unread(*file, known) && file->info.size > 0 && family_of(options, file->url) != file->url)
      unread.push_back(file);
  }
  if (unread.empty() || known.all().empty()) return {};
  std::unordered_map<std::string_view, const ListedFile*> present(files.size());
  for (const ListedFile* file : files) present.emplace(file->info.id, file);
  std::ranges::stable_sort(unread, {}, [](const ListedFile* file) { return file->info.modified_ms; });

  // Plain files that are gone, by family and time; and those still in place, by name.
  std::multimap<std::pair<std::string_view, std::int64_t>, std::string_view> gone;
  std::unordered_map<std::string_view, const ListedFile*> in_place;
  for (const auto& [split, mark] : known.all()) {
    if (mark.offset == 0 || mark.stage == Stage::spent || options.registry->codec_of_file(split)) continue;
    if (const auto found = present.find(mark.file.id); found == present.end()) {
      gone.emplace(std::pair(family_of(options, split), mark.file.modified_ms), split);
    } else if (found->second->url == split) {
      in_place.emplace(split, found->second);
    }
  }

  Origins origins;
  for (const ListedFile* file : unread) {
    const std::string_view family = family_of(options, file->url);
    auto newest = gone.upper_bound({family, latest_time_of(file->info)});
    if (is_compressed(options, *file) && newest != gone.begin() && (--newest)->first.first == family) {
      origins.emplace(file, gone.extract(newest).mapped());
    } else if (const auto log = in_place.find(family); log != in_place.end()) {
      const Bookmark& mark = *known.at(log->second->url);
      if (mark.file.modified_ms > latest_time_of(file->info)) continue;
      if (was_truncated(options, *log->second, mark)) origins.emplace(file, log->first);
      in_place.erase(log);
    }
  }
  return origins;
}

void mark_copies_under_way(const Options& options, const std::vector<ListedFile*>& files,
                           const KnownFiles& known, const Origins& origins) {
  std::unordered_multimap<std::string_view, ListedFile*> by_log;
  for (ListedFile* file : files) {
    if (!file->selected || origins.contains(file) || !is_unread(*file, known)) continue;
    const std::string_view unpacked = without_codec(options, file->url);
    const std::string_view log = unpacked == file->url ? family_of(options, file->url) : unpacked;
    if (log != file->url) by_log.emplace(log, file);
  }
  for (ListedFile* log : files) {
    for (auto [copy, end] = by_log.equal_range(log->url); copy != end; ++copy) {
      if (is_being_copied(options, *log, *copy->second))
        log->may_be_copying = copy->second->may_be_copying = true;
    }
  }
}

}  // namespace outfall::files
