#include "store/webhdfs/download.h"

namespace outfall::webhdfs {
namespace {

class Download final : public Reader {
 public:
  Download(std::shared_ptr<Client> client, std::string path, FileInfo file, std::uint64_t offset)
      : client_(std::move(client)), path_(std::move(path)), file_(std::move(file)), wanted_(offset) {
    connect();
  }

  std::size_t read(char* into, std::size_t size) override {
    if (piece_.empty() && http_) client_->attempt("read", path_, [&] { receive_or_resume(); });
    const std::size_t count = piece_.copy(into, size);
    piece_.remove_prefix(count);
    return count;
  }

 private:
  // The NameNode refuses an offset from the listed size on, though an open file has more.
  void connect() {
    position_ = std::min(wanted_, std::max<std::uint64_t>(file_.size, 1) - 1);
    http_ = client_->download(path_, position_);
  }

  // A server drops a reader that pauses for long.
  void receive_or_resume() {
    if (unless(Error::Kind::unavailable, [&] { receive(); })) return;
    connect();
    const auto now = client_->stat(path_);
    if (!now || now->id != file_.id || (file_.id.empty() && now->modified_ms != file_.modified_ms))
      fail(Error::Kind::not_found, "it was replaced while it was read");
    receive();
  }

  void receive() {
    while (piece_.empty()) {
      piece_ = http_->read();
      if (piece_.empty()) {
        if (position_ < file_.size) fail(Error::Kind::unavailable, "the answer ended before the file did");
        return http_.reset();
      }
      const std::size_t unwanted = std::min<std::uint64_t>(wanted_ - position_, piece_.size());
      position_ += piece_.size();
      wanted_ = std::max(wanted_, position_);
      piece_.remove_prefix(unwanted);
    }
  }

  const std::shared_ptr<Client> client_;
  const std::string path_;
  const FileInfo file_;
  std::uint64_t wanted_;        // The first byte that is yet to be handed on.
  std::uint64_t position_ = 0;  // The next that the server sends, which is never later.
  Client::Exchange http_;       // Null at the end.
  std::string_view piece_;
};

}  // namespace

std::unique_ptr<Reader> open_file(std::shared_ptr<Client> client, const std::string& path,
                                  std::uint64_t offset) {
  const auto file = client->stat(path);
  if (!file) fail(Error::Kind::not_found, "no such file or directory");
  if (file->directory) fail(Error::Kind::failed, "it is not a file");
  return std::make_unique<Download>(std::move(client), path, *file, offset);
}

}  // namespace outfall::webhdfs
