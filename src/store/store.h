#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/bytes.h"

namespace outfall {

struct FileInfo {
  std::string name;  // The last part of its path.
  bool directory = false;
  std::uint64_t size = 0;
  // By the store's clock. A directory's changes when something in it is created, renamed or removed.
  std::int64_t modified_ms = 0;
  // Kept across renames, and not given to a later file. A remote store has only the path, with links
  // followed.
  std::string id;
  // A minute or a day, if a remote store's listing gives no more. Then the time is in an unknown zone.
  std::int64_t rounded_to_ms = 0;
};

// Whether any program has a file open for writing.
enum class Writers : std::uint8_t { none, some, unknown };

// A new file, used by one thread at a time. It may sit idle for any time, and keeps working if the file
// is renamed. After any error, destroy it. Destroying it unclosed never waits, and leaves the file at an
// unknown length that is at least the last synced one.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual void append(std::string_view bytes) = 0;
  // The same, and saves a copy where the store has to keep the bytes for a while.
  virtual void take(Buffer&& bytes) { append(bytes.view()); }
  // On return, new readers see all that was appended (hflush).
  virtual void flush() = 0;
  // On return, it would also survive a power cut, and listings show its length (hsync).
  virtual void sync() = 0;
  // Syncs and closes.
  virtual void close() = 0;
};

// A file system. Paths are absolute, and are plain text: nothing in them is a pattern or an escape.
// Safe on any number of threads. Every wait is bounded.
//
// Errors name the operation, the URL and the cause. `not_found` and `exists` mean that nothing happened;
// `unavailable` means that it may have, or may yet; `failed` is a refusal such as a permission, a quota or
// a full disk. When a call that changes names returns, its effect survives a power cut, except that a
// new file's name does so only once the file is synced.
class Store {
 public:
  virtual ~Store() = default;

  // The URL by which `open_store` finds the path again, from any working directory.
  [[nodiscard]] virtual std::string url(std::string_view path) const = 0;
  // Who the store takes us for; empty if that cannot be chosen.
  [[nodiscard]] virtual std::string user() const = 0;
  // An FTP or SFTP server, to which others upload. It writes no files and removes no trees, its renames and
  // times promise less, and a call can wait long: see interruptible.h.
  [[nodiscard]] virtual bool is_remote() const { return false; }
  // False for WebHDFS, where a file is written in one go: it must not be flushed, synced, renamed while open
  // or cut back, and a `create` that loses a race is refused only by its writer's later calls.
  [[nodiscard]] virtual bool can_sync() const { return true; }

  [[nodiscard]] virtual std::optional<FileInfo> stat(const std::string& path) = 0;
  // `none` if it is missing.
  [[nodiscard]] virtual Writers writers_of(const std::string& /*path*/) { return Writers::unknown; }
  // Sorted by name. `not_found` if the directory is missing.
  [[nodiscard]] virtual std::vector<FileInfo> list(const std::string& directory) = 0;
  // Reads from `offset` to the end, flushed bytes of an open file included.
  [[nodiscard]] virtual std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) = 0;

  // Never overwrites (`exists`) and never makes the parent (`not_found`).
  [[nodiscard]] virtual std::unique_ptr<FileWriter> create(const std::string& path) = 0;
  // Never makes the parent (`not_found`). The directory may already be there.
  virtual void make_directory(const std::string& path) = 0;
  virtual void make_directories(const std::string& path) = 0;
  // Atomic, for a file or a directory. `not_found` if `from` or the parent of `to` is missing; else
  // `exists` if anything is at `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Removes a file or a whole tree, if it is there. Others may be removing it at the same time.
  virtual void remove(const std::string& path) = 0;
  // Takes a file from its writer, who may be dead or only paused, and leaves it closed and exactly
  // `length` bytes long for good. `failed` if it is shorter; `not_found` if it is missing, and it never
  // brings back a file that is moved meanwhile. A store that needs a temporary file makes it in `scratch`
  // (`not_found` if that is missing). Others may be doing the same at the same time.
  virtual void cut_back(const std::string& path, std::uint64_t length, const std::string& scratch) = 0;
};

// A path in a store.
struct Location {
  std::shared_ptr<Store> store;
  std::string path;  // With no slash at its end, unless it is the root.

  [[nodiscard]] std::string url() const { return store->url(path); }
  // The path of something below it.
  [[nodiscard]] std::string operator/(std::string_view relative) const;
};

// An empty path stands for the usual file of the system or of OpenSSH.
struct RemoteOptions {
  std::string ca;
  std::string ssh_key;
  std::string passphrase;
  std::string known_hosts;
  std::chrono::milliseconds timeout = std::chrono::seconds(20);  // Of silence.
};

struct StoreOptions {
  std::string user;  // Empty for HADOOP_USER_NAME, else the login. Under Kerberos, whom to impersonate.
  std::optional<RemoteOptions> remote;  // Only a reader sets it: without, remote stores are refused.
  // For Kerberos; empty for the ticket cache's.
  std::string principal;
  std::string keytab;
  std::string ca;  // For swebhdfs://; empty for the system's authorities.
};

// A local path, file://, hdfs://, webhdfs://, swebhdfs:// or a remote store. Touches no server; a bad URL is
// a usage Error.
[[nodiscard]] Location open_store(std::string_view url, const StoreOptions& options = {});
[[nodiscard]] bool is_store_url(std::string_view url);

// Small helpers over any store.
[[nodiscard]] std::string read_file(Store& store, const std::string& path);
// Creates, writes and closes.
void write_file(Store& store, const std::string& path, std::string_view contents);
// Like `list`, but a missing directory is empty.
[[nodiscard]] std::vector<FileInfo> list_if_present(Store& store, const std::string& directory);
// A rename that makes the target's directory, and that is done if the source is gone. A taken name is an
// error, since nothing published is ever overwritten.
void move_once(Store& store, const std::string& from, const std::string& to);
// Absolute, and with no empty, "." or ".." part.
[[nodiscard]] std::string normal_path(std::string_view path);
[[nodiscard]] std::string parent_of(std::string_view path);
// As Hadoop's readers see it: the name starts with a dot or an underscore.
[[nodiscard]] bool is_hidden(std::string_view name);

}  // namespace outfall
