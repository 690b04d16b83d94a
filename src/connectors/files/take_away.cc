#include "connectors/files/take_away.h"

#include "base/fail.h"
#include "base/host.h"
#include "connectors/files/content.h"
#include "connectors/files/readiness.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

bool is_unchanged(const Options& options, const ListedFile& file, std::uint64_t end) {
  Store& store = *options.root.store;
  if (options.is_remote()) {
    const auto now = store.stat(file.path);
    return now && now->size == file.info.size && now->modified_ms == file.exact_ms;
  }
  // In HDFS, an open file grows without its size or time showing it.
  std::size_t unread = 0;
  if (char byte = 0; !is_compressed(options, file)) {
    unless(Error::Kind::not_found, [&] { unread = store.open(file.path, end)->read(&byte, 1); });
  }
  const auto now = store.stat(file.path);
  return unread == 0 && now && same_version(*now, file.info);
}

void move_aside(const Options& options, const ListedFile& file) {
  Store& store = *options.root.store;
  std::string target = options.move_to.empty()
                           ? file.path + options.done_suffix
                           : Location{options.root.store, options.move_to} / relative_path(options, file);
  store.make_directories(parent_of(target));
  if (unless(Error::Kind::exists, [&] { store.rename(file.path, target); })) return;
  // The tag goes before the extensions, which still have to name the codec.
  const std::size_t stem_end =
      std::min(target.find('.', target.rfind('/') + 2), target.size() - options.done_suffix.size());
  store.rename(file.path, target.insert(stem_end, '-' + random_hex(16)));
}

}  // namespace

bool take_away(const Options& options, const ListedFile& file, std::uint64_t end) {
  Store& store = *options.root.store;
  if (!is_unchanged(options, file, end)) return !store.stat(file.path);
  if (!options.is_remote() && has_writer(options, file)) {
    log::warn_once(
        fmt::format("{} has landed, but stays while a program may have it open for writing", file.url));
    return false;
  }
  // The file's own marker goes first: left behind, it would vouch for the next file of this name.
  if (!options.ready_marker.empty()) store.remove(file.path + options.ready_marker);
  if (options.move_to.empty() && options.done_suffix.empty()) {
    store.remove(file.path);
  } else {
    unless(Error::Kind::not_found, [&] { move_aside(options, file); });
  }
  return true;
}

}  // namespace outfall::files
