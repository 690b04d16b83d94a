#include "connectors/files/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "outfall/log.h"

namespace outfall::files {
namespace {

using Entries = std::vector<FileInfo>;

bool holds(const Entries& entries, const std::string& name) {
  return std::ranges::binary_search(entries, name, {}, &FileInfo::name);
}

// A sink's destination, or a state directory.
bool is_ours(const Entries& entries) {
  return holds(entries, ".outfall-staging") || holds(entries, ".outfall") ||
         (holds(entries, "id") && holds(entries, "ledger") && holds(entries, "runs"));
}

class Lister {
 public:
  explicit Lister(const Options& options) : options_(options), store_(*options.root.store) {}

  Listing run(bool with_neighbours) && {
    const std::string& root = options_.root.path;
    const auto info = store_.stat(root);
    if (info && info->directory) {
      visited_.insert(info->id);
      descend(root, list_if_present(store_, root));
      return std::move(listing_);
    }
    if (info) {
      ListedFile& file = add(root, *info);
      file.selected = true;
      file.marked = is_marked(info->name, [&](const std::string& name) {
        return store_.stat(child(parent_of(root), name)).has_value();
      });
    }
    if (!with_neighbours) return std::move(listing_);
    const std::string directory = parent_of(root);
    Entries entries;
    if (const auto fault = fault_of([&] { entries = list_if_present(store_, directory); })) {
      log::warn_once(
          fmt::format("{} cannot be followed if it is renamed: {}", store_.url(root), fault->what()));
    }
    for (const FileInfo& entry : entries) {
      const std::string path = child(directory, entry.name);
      if (!entry.directory && path != root) add(path, entry);
    }
    return std::move(listing_);
  }

 private:
  void descend(const std::string& directory, const Entries& entries) {
    for (const FileInfo& entry : entries) {
      const std::string path = child(directory, entry.name);
      if (!entry.directory) {
        if (!options_.done_suffix.empty() && entry.name.ends_with(options_.done_suffix)) continue;
        ListedFile& file = add(path, entry);
        file.selected = is_data(entry.name) && matches(file) && passes_patterns(options_, entry.name);
        file.marked = is_marked(entry.name, [&](const std::string& name) { return holds(entries, name); });
      } else if (enters(entry.name) && path != options_.move_to && visited_.insert(entry.id).second) {
        Entries below;
        if (const auto fault = fault_of([&] { below = list_if_present(store_, path); })) {
          listing_.failures.emplace_back(fault->what());
        }
        if (!is_ours(below)) descend(path, below);
      }
    }
  }

  [[nodiscard]] std::string child(const std::string& directory, const std::string& name) const {
    return Location{options_.root.store, directory} / name;
  }

  ListedFile& add(const std::string& path, const FileInfo& info) {
    return listing_.files.emplace_back(ListedFile{path, store_.url(path), info});
  }

  [[nodiscard]] bool enters(const std::string& name) const {
    return options_.descends && !is_hidden(name) && !(options_.exclude && options_.exclude(name));
  }

  [[nodiscard]] bool is_data(const std::string& name) const {
    return (options_.pattern || !is_hidden(name)) && !name.ends_with(".lzo.index") &&
           (options_.ready_marker.empty() || !name.ends_with(options_.ready_marker));
  }

  [[nodiscard]] bool matches(const ListedFile& file) const {
    if (options_.match.empty()) return true;
    const bool by_path = options_.match.find('/') != std::string::npos;
    const std::string subject = by_path ? relative_path(options_, file) : file.info.name;
    return fnmatch(options_.match.c_str(), subject.c_str(), FNM_PATHNAME) == 0;
  }

  template <class Exists>
  [[nodiscard]] bool is_marked(const std::string& name, Exists exists) const {
    const std::string& marker = options_.ready_marker;
    return !marker.empty() && (exists(marker) || exists(name + marker));
  }

  const Options& options_;
  Store& store_;
  Listing listing_;
  std::unordered_set<std::string> visited_;  // Symbolic links can make loops.
};

}  // namespace

Listing list_files(const Options& options, bool with_neighbours) {
  return Lister(options).run(with_neighbours);
}

bool passes_patterns(const Options& options, const std::string& name) {
  return (!options.pattern || options.pattern(name)) && !(options.exclude && options.exclude(name));
}

std::unique_ptr<Reader> open_listed(const Options& options, const ListedFile& file, std::uint64_t offset) {
  Store& store = *options.root.store;
  auto reader = store.open(file.path, offset);
  if (!file.info.id.empty() && store.stat(file.path).value_or(FileInfo()).id != file.info.id) {
    fail(Error::Kind::not_found, "{} was replaced a moment ago", file.url);
  }
  return reader;
}

bool has_shrunk(const Options& options, const ListedFile& file) {
  const auto now = options.root.store->stat(file.path);
  return !now || now->size < file.info.size;
}

std::string relative_path(const Options& options, const ListedFile& file) {
  if (file.path == options.root.path) return file.info.name;
  return file.path.substr(options.root.path == "/" ? 1 : options.root.path.size() + 1);
}

}  // namespace outfall::files
