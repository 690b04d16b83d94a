#include "store/webhdfs/webhdfs_store.h"

#include <algorithm>

#include "store/webhdfs/download.h"
#include "store/webhdfs/replies.h"
#include "store/webhdfs/upload.h"

namespace outfall {
namespace webhdfs {
namespace {

class WebHdfsStore final : public Store {
 public:
  explicit WebHdfsStore(Cluster cluster) : client_(std::make_shared<Client>(std::move(cluster))) {}

  [[nodiscard]] std::string url(std::string_view path) const override { return client_->url(path); }
  [[nodiscard]] std::string user() const override { return client_->cluster().settings.user; }
  [[nodiscard]] bool can_sync() const override { return false; }

  std::optional<FileInfo> stat(const std::string& path) override {
    return client_->attempt("examine", path, [&] { return client_->stat(path); });
  }

  Writers writers_of(const std::string& path) override {
    try {
      const Operation asking{.path = path, .query = "GET_BLOCK_LOCATIONS&offset=0&length=1"};
      const bool is_open =
          client_->attempt("examine", path, [&] { return parse_is_open(client_->call(asking)); });
      return is_open ? Writers::some : Writers::none;
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::unavailable) throw;
      // A gateway may lack the call.
      return error.kind() == Error::Kind::not_found ? Writers::none : Writers::unknown;
    }
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    return client_->attempt("list", directory, [&] {
      std::vector<FileInfo> entries =
          parse_listing(client_->call({.path = directory, .query = "LISTSTATUS"}));
      std::ranges::sort(entries, {}, &FileInfo::name);
      if (!entries.empty() && entries.front().name.empty())
        fail(Error::Kind::not_found, "it is not a directory");
      return entries;
    });
  }

  std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override {
    return client_->attempt("open", path, [&] { return open_file(client_, path, offset); });
  }

  std::unique_ptr<FileWriter> create(const std::string& path) override {
    return client_->attempt("create", path, [&] { return create_file(client_, path); });
  }

  void make_directory(const std::string& path) override {
    client_->attempt("make the directory", path, [&] {
      if (client_->is_gateway()) {
        fail(Error::Kind::failed,
             "a gateway such as HttpFS cannot hold the ledger, since it brings back directories that were "
             "removed; set `state` to a local path, hdfs:// or a NameNode's webhdfs://");
      }
      if (!is_directory(parent_of(path))) fail(Error::Kind::not_found, "no such file or directory");
      make(path, /*repeatable=*/false);
    });
  }

  void make_directories(const std::string& path) override {
    client_->attempt("make the directory", path, [&] { make(path, /*repeatable=*/true); });
  }

  void rename(const std::string& from, const std::string& to) override {
    client_->attempt(fmt::format("rename {} to", url(from)), to, [&] {
      // With any option, the NameNode does a strict rename and answers with nothing.
      const Operation renaming{.method = "PUT",
                               .path = from,
                               .query = "RENAME&renameoptions=NONE&destination=" + encoded(to),
                               .repeatable = false};
      if (client_->is_gateway() && client_->stat(to)) explain_refused_rename(from, to);
      const std::string answer = client_->call(renaming);
      if (!answer.empty() && !parse_boolean(answer)) explain_refused_rename(from, to);
    });
  }

  void remove(const std::string& path) override {
    const Operation removal{
        .method = "DELETE", .path = path, .query = "DELETE&recursive=true", .repeatable = false};
    unless(Error::Kind::not_found,
           [&] { client_->attempt("remove", path, [&] { return parse_boolean(client_->call(removal)); }); });
  }

  void cut_back(const std::string& path, std::uint64_t /*length*/, const std::string& /*scratch*/) override {
    fail(Error::Kind::failed, "cannot cut back {}: WebHDFS cannot take a file from its writer; use hdfs://",
         url(path));
  }

 private:
  bool is_directory(const std::string& path) {
    const auto info = client_->stat(path);
    return info && info->directory;
  }

  void make(const std::string& path, bool repeatable) try {
    const Operation making{.method = "PUT",
                           .path = path,
                           .query = "MKDIRS" + client_->permission(0777),
                           .repeatable = repeatable};
    if (!parse_boolean(client_->call(making))) fail(Error::Kind::failed, "the NameNode refused");
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::exists && error.kind() != Error::Kind::not_found) throw;
    fail(Error::Kind::failed, "a file is in the way");
  }

  // A gateway gives no reason.
  [[noreturn]] void explain_refused_rename(const std::string& from, const std::string& to) {
    const bool is_taken = client_->stat(to).has_value();
    if (!client_->stat(from)) fail(Error::Kind::not_found, "no such file or directory");
    if (is_taken) fail(Error::Kind::exists, "it already exists");
    if (to.starts_with(from + '/')) fail(Error::Kind::failed, "a directory cannot move into itself");
    // What is left is a missing parent, though someone may have made it since.
    fail(Error::Kind::not_found, "no such file or directory");
  }

  const std::shared_ptr<Client> client_;
};

}  // namespace
}  // namespace webhdfs

Location open_webhdfs(std::string_view scheme, std::string_view authority, std::string_view path,
                      const StoreOptions& options) {
  return {std::make_shared<webhdfs::WebHdfsStore>(webhdfs::Cluster(scheme, authority, options)),
          normal_path(path)};
}

}  // namespace outfall
