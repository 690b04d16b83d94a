#include "store/local/local_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/descriptor.h"
#include "base/fail.h"
#include "base/host.h"
#include "store/copy_prefix.h"
#include "store/local/local_file.h"

namespace outfall {
namespace local {
namespace {

// How often `remove` empties a directory that someone keeps filling.
constexpr int remove_rounds = 100;

// Follows symbolic links. Empty if the path leads nowhere.
std::optional<struct statx> examine(const std::string& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &status) == 0) return status;
  if (is_missing(errno) || errno == ELOOP) return std::nullopt;
  fail_on("examine", path);
}

FileInfo describe(std::string name, const struct statx& status) {
  const bool directory = S_ISDIR(status.stx_mode);
  return {
      .name = std::move(name),
      .directory = directory,
      .size = directory ? 0 : status.stx_size,
      .modified_ms = status.stx_mtime.tv_sec * 1000 + status.stx_mtime.tv_nsec / 1'000'000,
      // Inode numbers are used again; the birth time tells their files apart.
      .id = fmt::format("{}-{}.{:09}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec),
  };
}

std::vector<std::string> names_in(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(directory.c_str()), closedir);
  if (!stream) fail_on("list", directory);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) fail_on("list", directory);
  return names;
}

// Renames by path and never through an open directory, so that moving a directory away stops its owner.
void rename_durably(const std::string& from, const std::string& to, unsigned flags) {
  const auto refuse = [&](int error) { fail_on("rename", fmt::format("{} to {}", from, to), error); };
  // The parents are opened first: afterwards they may be gone, and `not_found` would be untrue.
  std::vector<std::pair<std::string, Descriptor>> parents;
  for (const std::string& parent : {parent_of(to), parent_of(from)}) {
    if (!parents.empty() && parents.front().first == parent) continue;
    Descriptor directory = open_directory(parent);
    if (!directory) refuse(errno);
    parents.emplace_back(parent, std::move(directory));
  }
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) != 0) {
    const int error = errno;
    if (error != EINVAL || to.starts_with(from + "/")) refuse(error);
    fail(Error::Kind::failed,
         "cannot rename {} to {}: this file system cannot rename without the risk of overwriting; "
         "use one that can, such as ext4, XFS, Btrfs or HDFS",
         from, to);
  }
  for (const auto& [path, directory] : parents) sync_directory(directory, path);
}

// False if there was nothing.
bool remove_tree(const std::string& path) {
  if (unlink(path.c_str()) == 0) return true;
  if (is_missing(errno)) return false;
  if (errno != EISDIR) fail_on("remove", path);
  for (int round = 0; rmdir(path.c_str()) != 0 && !is_missing(errno); ++round) {
    if (errno != ENOTEMPTY || round == remove_rounds) fail_on("remove", path);
    unless(Error::Kind::not_found, [&] {
      for (const std::string& name : names_in(path)) remove_tree(fmt::format("{}/{}", path, name));
    });
  }
  return true;
}

class LocalStore final : public Store {
 public:
  [[nodiscard]] std::string url(std::string_view path) const override {
    return fmt::format("file://{}", path);
  }
  [[nodiscard]] std::string user() const override { return ""; }

  std::optional<FileInfo> stat(const std::string& path) override {
    const auto status = examine(path);
    if (!status) return std::nullopt;
    return describe(path.substr(path.rfind('/') + 1), *status);
  }

  // Linux refuses a read lease on a file that has a writer. It tells only the file's owner and root, and
  // knows nothing of other hosts.
  Writers writers_of(const std::string& path) override {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) return is_missing(errno) ? Writers::none : Writers::unknown;
    // A writer that comes in this moment sends a signal, and this one is ignored.
    if (is_on_network(path) || fcntl(file.get(), F_SETSIG, SIGURG) != 0) return Writers::unknown;
    if (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) return Writers::none;
    return errno == EAGAIN ? Writers::some : Writers::unknown;
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<std::string> names = names_in(directory);
    std::ranges::sort(names);
    std::vector<FileInfo> entries;
    for (std::string& name : names) {
      const auto status = examine(fmt::format("{}/{}", directory, name));
      if (status && (S_ISREG(status->stx_mode) || S_ISDIR(status->stx_mode))) {
        entries.push_back(describe(std::move(name), *status));
      }
    }
    return entries;
  }

  std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override {
    return open_file(path, offset);
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override { return create_file(path); }

  void make_directory(const std::string& path) override {
    const std::string parent = parent_of(path);
    const Descriptor directory = open_directory(parent);
    const int open_error = errno;
    if (directory && mkdir(path.c_str(), 0777) == 0) return sync_directory(directory, parent);

    const int error = directory ? errno : open_error;
    const auto status = examine(path);
    if (!status) fail_on("make the directory", path, error);
    if (!S_ISDIR(status->stx_mode)) {
      fail(Error::Kind::failed, "cannot make the directory {}: a file has that name", path);
    }
    // Whoever made it may not have synced it yet. Under a parent that we cannot open, none of us made it.
    if (directory) sync_directory(directory, parent);
  }

  // Each level is durable before the next is made, so only the deepest one found can be in doubt.
  void make_directories(const std::string& path) override {
    if (!examine(path)) make_directories(parent_of(path));
    make_directory(path);
  }

  void rename(const std::string& from, const std::string& to) override {
    rename_durably(from, to, RENAME_NOREPLACE);
  }

  void remove(const std::string& path) override {
    const std::string parent = parent_of(path);
    if (!remove_tree(path)) return;
    if (const Descriptor directory = open_directory(parent)) sync_directory(directory, parent);
  }

  // Truncating would not stop a paused writer, so it is left writing to a file that has no name. Unlike a
  // rename, an exchange fails if the file has been moved meanwhile.
  void cut_back(const std::string& path, std::uint64_t length, const std::string& scratch) override {
    const std::string copy = fmt::format("{}/.cut-{}", scratch, random_hex(16));
    try {
      copy_prefix(*this, path, length, copy);
      rename_durably(copy, path, RENAME_EXCHANGE);
    } catch (const Error&) {
      unlink(copy.c_str());
      throw;
    }
    remove(copy);
  }
};

}  // namespace
}  // namespace local

Location open_local(std::string_view path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  // After a symbolic link, ".." does not undo the step before it.
  if (std::find(absolute.begin(), absolute.end(), "..") != absolute.end()) {
    absolute = fs::weakly_canonical(absolute, error);
  }
  if (error) fail(Error::Kind::usage, "cannot resolve the path {}: {}", path, error.message());
  std::string normal = absolute.lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  static const auto store = std::make_shared<local::LocalStore>();
  return {store, normal};
}

}  // namespace outfall
