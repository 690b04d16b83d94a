#include "store/local/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "base/host.h"

namespace outfall::local {
namespace {

// Write-back starts after this much, so that the disk works while we do and a sync has little left.
constexpr off_t write_back_bytes = 8 << 20;

class LocalReader final : public Reader {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  LocalReader(std::string path, std::uint64_t offset)
      : path_(std::move(path)),
        file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        offset_(static_cast<off_t>(offset)) {
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) fail_on("open", path_);
    if (!S_ISREG(status.st_mode)) fail(Error::Kind::failed, "cannot open {}: it is not a file", path_);
  }

  std::size_t read(char* into, std::size_t size) override {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(file_.get(), into, size, offset_));
    if (count < 0) fail_on("read", path_);
    offset_ += count;
    return count;
  }

 private:
  std::string path_;
  Descriptor file_;
  off_t offset_;
};

class LocalWriter final : public FileWriter {
 public:
  explicit LocalWriter(std::string path)
      : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    if (!file_) fail_on("create", path_);
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(file_.get(), bytes.data(), bytes.size()));
      if (count < 0) fail_on("write", path_);
      bytes.remove_prefix(count);
      size_ += count;
    }
    if (const off_t end = size_ - size_ % write_back_bytes; end > written_back_) {
      // Only a hint: the next sync reports any failure.
      sync_file_range(file_.get(), written_back_, end - written_back_, SYNC_FILE_RANGE_WRITE);
      written_back_ = end;
    }
  }

  // Readers share the page cache, where `append` has put everything.
  void flush() override {}

  void sync() override {
    if (synced_ == size_) return;
    if (fdatasync(file_.get()) != 0) fail_on("sync", path_);
    if (synced_ < 0) sync_name();
    synced_ = size_;
  }

  void close() override {
    sync();
    file_ = Descriptor();
  }

 private:
  // The directory is opened only now, so that an open file costs one descriptor. If it has been moved
  // meanwhile, syncing the whole file system still reaches it.
  void sync_name() {
    const std::string parent = parent_of(path_);
    if (const Descriptor directory = open_directory(parent)) return sync_directory(directory, parent);
    if (syncfs(file_.get()) != 0) fail_on("sync", path_);
  }

  std::string path_;
  Descriptor file_;
  off_t size_ = 0;
  off_t written_back_ = 0;
  off_t synced_ = -1;
};

}  // namespace

void fail_on(std::string_view action, std::string_view path, int error) {
  const Error::Kind kind = is_missing(error) ? Error::Kind::not_found
                           : error == EEXIST ? Error::Kind::exists
                                             : Error::Kind::failed;
  fail(kind, "cannot {} {}: {}", action, path, system_message(error));
}

Descriptor open_directory(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void sync_directory(const Descriptor& directory, const std::string& path) {
  if (fsync(directory.get()) != 0) fail_on("sync", path);
}

std::unique_ptr<Reader> open_file(const std::string& path, std::uint64_t offset) {
  return std::make_unique<LocalReader>(path, offset);
}

std::unique_ptr<FileWriter> create_file(const std::string& path) {
  return std::make_unique<LocalWriter>(path);
}

}  // namespace outfall::local
