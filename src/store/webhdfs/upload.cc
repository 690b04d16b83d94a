#include "store/webhdfs/upload.h"

#include <algorithm>

#include "base/spill.h"
#include "store/hdfs/backoff.h"

namespace outfall::webhdfs {
namespace {

constexpr long created = 201;

class WholeFileWriter : public FileWriter {
 public:
  void flush() final { sync(); }
  void sync() final { fail(Error::Kind::failed, "WebHDFS cannot sync an open file: use hdfs://"); }
};

// One request carries the whole file. If it is cut off, the server closes what it has as if that were all.
class Upload final : public WholeFileWriter {
 public:
  Upload(std::shared_ptr<Client> client, std::string path)
      : client_(std::move(client)), path_(std::move(path)), http_(client_->upload(path_)) {}

  // A DataNode says nothing when it has made the file, but refuses at once.
  void await_creation() {
    for (hdfs::Backoff backoff(client_->cluster().settings.rpc_timeout); backoff.wait();) {
      send("");
      if (client_->stat(path_)) return void(was_seen_ = true);
    }
    fail(Error::Kind::unavailable, "{} did not make it in time", http_->origin());
  }

  void append(std::string_view bytes) override {
    client_->attempt("write", path_, [&] { send(bytes); });
  }

  void close() override {
    client_->attempt("close", path_, [&] {
      expect_created();
      http_->read_all(1 << 20);
      http_.reset();
      if (length_ == 0) return;
      const auto file = client_->stat(path_);
      if (!file) fail_as_removed();
      if (file->size != length_)
        fail(Error::Kind::unavailable, "it holds {} bytes of the {} that were sent", file->size, length_);
    });
  }

 private:
  void send(std::string_view bytes) {
    length_ += bytes.size();
    if (http_->write(bytes)) return;
    expect_created();
    fail(Error::Kind::unavailable, "{} ended the upload early", http_->origin());
  }

  void expect_created() {
    try {
      client_->expect(*http_, created, /*moving_data=*/true);
    } catch (const Error& error) {
      if (was_seen_ && error.kind() == Error::Kind::not_found) fail_as_removed();
      throw;
    }
  }

  [[noreturn]] static void fail_as_removed() {
    fail(Error::Kind::unavailable, "the file was removed or moved while it was open");
  }

  const std::shared_ptr<Client> client_;
  const std::string path_;
  Client::Exchange http_;
  std::uint64_t length_ = 0;
  bool was_seen_ = false;
};

// A gateway would make it.
void require_parent(Client& client, const std::string& path) {
  const auto parent = client.stat(parent_of(path));
  if (!parent || !parent->directory) fail(Error::Kind::not_found, "no such file or directory");
}

// A gateway drops an upload that is idle for a minute, so the file waits on the local disk until it is whole.
class SpooledUpload final : public WholeFileWriter {
 public:
  SpooledUpload(std::shared_ptr<Client> client, std::string path)
      : client_(std::move(client)), path_(std::move(path)) {}

  void append(std::string_view bytes) override { spool_.write(bytes); }

  void close() override {
    constexpr std::uint64_t piece_size = 256 << 10;
    Upload upload = client_->attempt("create", path_, [&] {
      require_parent(*client_, path_);
      return Upload(client_, path_);
    });
    for (std::uint64_t offset = 0; offset < spool_.size(); offset += piece_size) {
      Buffer piece;
      spool_.read({offset, std::min(piece_size, spool_.size() - offset)}, piece);
      upload.append(piece.view());
    }
    upload.close();
  }

 private:
  const std::shared_ptr<Client> client_;
  const std::string path_;
  Spill spool_;
};

}  // namespace

std::unique_ptr<FileWriter> create_file(std::shared_ptr<Client> client, const std::string& path) {
  if (client->stat(path)) fail(Error::Kind::exists, "it already exists");
  if (!client->is_gateway()) {
    auto upload = std::make_unique<Upload>(std::move(client), path);
    upload->await_creation();
    return upload;
  }
  if (!client->cluster().syncs_on_close) {
    fail(Error::Kind::failed,
         "a gateway such as HttpFS does not sync what it writes, so a power cut could lose it; set "
         "dfs.datanode.synconclose on the DataNodes and in HADOOP_CONF_DIR, or use a NameNode's address");
  }
  require_parent(*client, path);
  return std::make_unique<SpooledUpload>(std::move(client), path);
}

}  // namespace outfall::webhdfs
