#include "store/hdfs/hdfs_store.h"

#include <tuple>

#include "base/text.h"
#include "base/times.h"
#include "store/hdfs/backoff.h"
#include "store/hdfs/client.h"
#include "store/hdfs/file_reader.h"
#include "store/hdfs/file_writer.h"
#include "store/hdfs/mount_table.h"
#include "store/hdfs/refusal.h"
#include "store/not_ready.h"

namespace outfall {
namespace hdfs {
namespace {

using namespace std::chrono_literals;

// Short, so that other work gets its turn. The recovery goes on, and a later call takes it up.
constexpr auto recovery_patience = 12s;
// Asking again restarts the recovery, which takes a DataNode's heartbeat (3 s) to begin.
constexpr auto recovery_repeat = 8s;

// To restart a truncation that has reached only some replicas leaves their sizes at odds, and the file open
// for good. So only one that seems lost is restarted. It began at the file's time.
bool truncation_is_lost(NameNode& namenode, const std::string& path) {
  const auto file = namenode.stat(path);
  return file && std::chrono::milliseconds(now_ms() - file->modified_ms) > 1min;
}

// The file goes to a client name of its own: under the store's, one of our own writers would keep its lease.
// False if it is not done yet.
bool cut_file_back(NameNode& namenode, const std::string& path, std::uint64_t length) {
  const std::string holder = new_client_name();
  auto next_recovery = std::chrono::steady_clock::now();
  Backoff backoff(recovery_patience);
  bool done = false;
  do {
    const auto now = std::chrono::steady_clock::now();
    const bool due = now >= next_recovery;
    if (!due && !namenode.is_closed(path)) continue;
    // Only a closed file of that very length is done, whoever cut it. A truncation under way is left alone.
    const bool truncating = unless_refused(Refusal::Reason::file_is_open,
                                           [&] { done = namenode.truncate(path, length, holder); });
    if (done || !due) continue;
    next_recovery = now + recovery_repeat;
    // The refusal means that a block is yet to be reported, or that someone else is recovering the file.
    if (!truncating || truncation_is_lost(namenode, path))
      unless_refused(Refusal::Reason::file_is_open,
                     [&] { std::ignore = namenode.recover_lease(path, holder); });
  } while (!done && backoff.wait());
  return done;
}

class HdfsStore final : public Store {
 public:
  explicit HdfsStore(Settings settings)
      : client_(std::make_shared<Client>(std::move(settings))), namenode_(client_->namenode()) {}

  [[nodiscard]] std::string url(std::string_view path) const override { return client_->url(path); }
  [[nodiscard]] std::string user() const override { return client_->settings().user; }

  std::optional<FileInfo> stat(const std::string& path) override {
    std::optional<FileInfo> info;
    unless(Error::Kind::not_found,
           [&] { info = client_->attempt("examine", path, [&] { return namenode_.stat(path); }); });
    return info;
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    return client_->attempt("list", directory, [&] { return namenode_.list(directory); });
  }

  std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override {
    return client_->attempt("open", path, [&] { return open_file(client_, path, offset); });
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override {
    return client_->attempt("create", path, [&] { return create_file(client_, path); });
  }

  void make_directory(const std::string& path) override { make(path, /*with_parents=*/false); }
  void make_directories(const std::string& path) override { make(path, /*with_parents=*/true); }

  void rename(const std::string& from, const std::string& to) override {
    client_->attempt(fmt::format("rename {} to", url(from)), to, [&] { namenode_.rename(from, to); });
  }

  void remove(const std::string& path) override {
    unless(Error::Kind::not_found,
           [&] { client_->attempt("remove", path, [&] { namenode_.remove(path); }); });
  }

  void cut_back(const std::string& path, std::uint64_t length, const std::string& /*scratch*/) override {
    if (client_->attempt("cut back", path, [&] { return cut_file_back(namenode_, path, length); })) return;
    throw NotReady(fmt::format("the DataNodes have not yet recovered the last block of {}", url(path)));
  }

 private:
  void make(const std::string& path, bool with_parents) {
    client_->attempt("make the directory", path, [&] {
      try {
        namenode_.make_directory(path, with_parents);
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::exists || (with_parents && error.kind() == Error::Kind::not_found)) {
          fail(Error::Kind::failed, "a file is in the way");
        }
        throw;
      }
    });
  }

  const std::shared_ptr<Client> client_;
  NameNode& namenode_;
};

Configuration read_configuration() {
  const std::string directory = environment("HADOOP_CONF_DIR").value_or("");
  return directory.empty() ? Configuration() : Configuration(directory);
}

}  // namespace
}  // namespace hdfs

Location open_hdfs(std::string_view authority, std::string_view path, const StoreOptions& options) {
  return {
      std::make_shared<hdfs::HdfsStore>(hdfs::make_settings(hdfs::read_configuration(), authority, options)),
      normal_path(path)};
}

Location open_viewfs(std::string_view table, std::string_view path, const StoreOptions& options) {
  return open_store(hdfs::resolve_mount(hdfs::read_configuration(), table, normal_path(path)), options);
}

}  // namespace outfall
