#include "store/ftp/ftp_store.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "store/ftp/directories.h"
#include "store/ftp/download.h"

namespace outfall {
namespace ftp {
namespace {

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// For libcurl's SFTP commands.
std::string sftp_word(std::string_view path) {
  std::string text = "\"";
  for (const char byte : path) {
    if (byte == '"' || byte == '\\') text += '\\';
    text += byte;
  }
  return text + '"';
}

template <class Action>
bool unless_refused(Action action) {
  try {
    action();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

class FtpStore final : public Store {
 public:
  FtpStore(ServerUrl url, const RemoteOptions& options)
      : connections_(std::make_shared<Connections>(std::move(url), options)), directories_(*connections_) {}

  [[nodiscard]] std::string url(std::string_view path) const override { return server().url(path); }
  [[nodiscard]] std::string user() const override { return ""; }
  [[nodiscard]] bool is_remote() const override { return true; }

  std::optional<FileInfo> stat(const std::string& path) override {
    FileInfo info{.name = name_of(path), .id = real_path(path)};
    std::optional<std::int64_t> size;
    std::optional<std::int64_t> time;
    const bool found = path != "/" && unless_refused([&] {
                         const auto connection =
                             connections_->start({.verb = "look at", .path = path, .body = false});
                         size = connection->size();
                         time = connection->modified_ms();
                       });
    if (!found && path != "/") forget(path);
    // OpenSSH tells a directory's size as it does a file's.
    if (!size || server().is_sftp()) info.directory = is_directory(path);
    if (info.directory) return info;
    if (!found) return {};
    if (!size || !time) return find_in_parent(path);
    info.size = *size;
    info.modified_ms = *time;
    return info;
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> files;
    std::vector<Entry> entries;
    try {
      entries = directories_.list(directory);
    } catch (const Refusal& refusal) {
      explain(refusal, directory);
    }
    const Location here{nullptr, directory};
    const Location really{nullptr, real_path(directory)};
    for (Entry& entry : entries) {
      entry.info.id = really / entry.info.name;
      if (!entry.link) {
        files.push_back(std::move(entry.info));
        continue;
      }
      const std::string path = here / entry.info.name;
      if (!entry.target.empty()) {
        std::string target =
            real_path(normal_path(entry.target[0] == '/' ? entry.target : really / entry.target));
        const std::lock_guard lock(mutex_);
        links_[path] = std::move(target);
      }
      if (auto info = stat(path)) files.push_back(std::move(*info));
    }
    std::ranges::sort(files, {}, &FileInfo::name);
    return files;
  }

  std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override try {
    return std::make_unique<Download>(connections_, path, offset);
  } catch (const Refusal& refusal) {
    explain(refusal, path);
  }

  void make_directory(const std::string& path) override try {
    command("make", path,
            {server().is_sftp() ? "mkdir " + sftp_word(path) : "MKD " + server().argument(path)});
  } catch (const Refusal& refusal) {
    if (!is_directory(path)) explain(refusal, parent_of(path));
  }

  void make_directories(const std::string& path) override {
    if (const auto info = stat(path); path == "/" || (info && info->directory)) return;
    make_directories(parent_of(path));
    make_directory(path);
  }

  // An FTP server would overwrite, so this looks first.
  void rename(const std::string& from, const std::string& to) override try {
    if (stat(to)) fail(Error::Kind::exists, "cannot move {}: {} exists", url(from), url(to));
    if (server().is_sftp())
      return command("move", from, {fmt::format("rename {} {}", sftp_word(from), sftp_word(to))});
    command("move", from, {"RNFR " + server().argument(from), "RNTO " + server().argument(to)});
  } catch (const Refusal& refusal) {
    explain(refusal, from);
  }

  void remove(const std::string& path) override try {
    command("delete", path,
            {server().is_sftp() ? "rm " + sftp_word(path) : "DELE " + server().argument(path)});
  } catch (const Refusal&) {
    if (stat(path)) throw;
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override { refuse_writing(path); }
  void cut_back(const std::string& path, std::uint64_t /*length*/, const std::string& /*scratch*/) override {
    refuse_writing(path);
  }

 private:
  [[nodiscard]] const Server& server() const { return connections_->server(); }

  [[noreturn]] void refuse_writing(const std::string& path) const {
    fail(Error::Kind::failed, "cannot write {}: it can only be a source", url(path));
  }

  void command(std::string verb, const std::string& path, std::vector<std::string> commands) {
    std::ignore = connections_->start(
        {.verb = std::move(verb), .path = path, .body = false, .commands = std::move(commands)});
  }

  // FTP has one reply for a path that is missing and for one that is forbidden.
  [[noreturn]] void explain(const Refusal& refusal, const std::string& path) {
    const bool is_there = path == "/" || stat(path) || find_in_parent(path);
    throw Error(is_there ? Error::Kind::failed : Error::Kind::not_found, refusal.what());
  }

  bool is_directory(const std::string& path) {
    if (!server().is_sftp()) {
      return unless_refused([&] {
        std::ignore =
            connections_->start({.verb = "look at", .path = path, .directory = true, .body = false});
      });
    }
    // Over SFTP only a listing tells, so the answer is kept.
    if (const std::lock_guard lock(mutex_); listable_.contains(path)) return true;
    if (!unless_refused([&] { std::ignore = directories_.list(path); })) return false;
    const std::lock_guard lock(mutex_);
    listable_.insert(path);
    return true;
  }

  void forget(const std::string& path) {
    const std::lock_guard lock(mutex_);
    listable_.erase(path);
  }

  std::optional<FileInfo> find_in_parent(const std::string& path) {
    std::optional<FileInfo> found;
    unless_refused([&] {
      for (Entry& entry : directories_.list(parent_of(path))) {
        if (entry.info.name == name_of(path)) found = std::move(entry.info);
      }
    });
    if (found) found->id = real_path(path);
    return found;
  }

  // Through the links that listings have shown.
  std::string real_path(const std::string& path) {
    const std::lock_guard lock(mutex_);
    for (std::string above = path; !links_.empty() && above != "/"; above = parent_of(above)) {
      const auto link = links_.find(above);
      if (link != links_.end()) return normal_path(link->second + path.substr(above.size()));
    }
    return path;
  }

  std::shared_ptr<Connections> connections_;
  Directories directories_;
  std::mutex mutex_;
  std::map<std::string, std::string> links_;
  std::set<std::string> listable_;
};

}  // namespace
}  // namespace ftp

Location open_ftp(std::string_view url, const RemoteOptions& options) {
  ServerUrl parts = parse_server_url(url);
  std::string path = normal_path(parts.rest);
  return {std::make_shared<ftp::FtpStore>(std::move(parts), options), std::move(path)};
}

}  // namespace outfall
