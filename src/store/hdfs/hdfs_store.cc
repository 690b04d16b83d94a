#include "store/hdfs/hdfs_store.h"

#include "base/text.h"
#include "store/hdfs/client.h"
#include "store/hdfs/cut_back.h"
#include "store/hdfs/file_reader.h"
#include "store/hdfs/file_writer.h"
#include "store/hdfs/mount_table.h"
#include "store/hdfs/refusal.h"
#include "store/not_ready.h"

namespace outfall {
namespace hdfs {
namespace {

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

  Writers writers_of(const std::string& path) override {
    bool is_closed = true;
    unless(Error::Kind::not_found, [&] {
      is_closed = client_->attempt("examine", path, [&] { return client_->namenode().is_closed(path); });
    });
    return is_closed ? Writers::none : Writers::some;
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

  void cut_back(const std::string& path, std::uint64_t length, const std::string& scratch) override {
    if (client_->attempt("cut back", path,
                         [&] { return cut_file_back(*this, namenode_, path, length, scratch); }))
      return;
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
