#include "store/memory/memory_store.h"

#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/times.h"

namespace outfall {
namespace {

struct MemoryFile {
  std::mutex mutex;
  std::string bytes;
};

class MemoryWriter final : public FileWriter {
 public:
  explicit MemoryWriter(std::shared_ptr<MemoryFile> file) : file_(std::move(file)) {}

  void append(std::string_view bytes) override {
    const std::lock_guard lock(file_->mutex);
    file_->bytes += bytes;
  }
  void flush() override {}
  void sync() override {}
  void close() override {}

 private:
  const std::shared_ptr<MemoryFile> file_;
};

class MemoryReader final : public Reader {
 public:
  MemoryReader(std::shared_ptr<MemoryFile> file, std::size_t offset)
      : file_(std::move(file)), offset_(offset) {}

  std::size_t read(char* into, std::size_t size) override {
    const std::lock_guard lock(file_->mutex);
    const std::size_t count = offset_ < file_->bytes.size() ? file_->bytes.copy(into, size, offset_) : 0;
    offset_ += count;
    return count;
  }

 private:
  const std::shared_ptr<MemoryFile> file_;
  std::size_t offset_;
};

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(std::shared_ptr<Store> real) : real_(std::move(real)) {}

  [[nodiscard]] std::string url(std::string_view path) const override { return real_->url(path); }
  [[nodiscard]] std::string user() const override { return real_->user(); }

  [[nodiscard]] std::optional<FileInfo> stat(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const auto found = items_.find(path);
    return found == items_.end() ? std::nullopt : std::optional(info_of(*found));
  }

  [[nodiscard]] std::vector<FileInfo> list(const std::string& directory) override {
    const std::lock_guard lock(mutex_);
    require(directory);
    std::vector<FileInfo> entries;
    for (auto [item, end] = below(directory); item != end; ++item) {
      if (item->first != directory && parent_of(item->first) == directory) entries.push_back(info_of(*item));
    }
    return entries;
  }

  [[nodiscard]] std::unique_ptr<Reader> open(const std::string& path, std::uint64_t offset) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<MemoryReader>(require(path).file, offset);
  }

  [[nodiscard]] std::unique_ptr<FileWriter> create(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    require_room(path);
    return std::make_unique<MemoryWriter>(add(path).file = std::make_shared<MemoryFile>());
  }

  void make_directory(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    require(parent_of(path));
    add(path);
  }

  void make_directories(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    for (std::string each = path; each != "/"; each = parent_of(each)) add(each);
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    const Item moved = require(from);
    require_room(to);
    const auto [first, end] = below(from);
    Items tree{{to, moved}};
    for (auto item = first; item != end; ++item) tree[to + item->first.substr(from.size())] = item->second;
    items_.erase(first, end);
    items_.erase(from);
    items_.merge(tree);
  }

  void remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const auto [first, end] = below(path);
    items_.erase(first, end);
    items_.erase(path);
  }

  void cut_back(const std::string& path, std::uint64_t length, const std::string& /*scratch*/) override {
    const std::lock_guard lock(mutex_);
    MemoryFile& file = *require(path).file;
    const std::lock_guard file_lock(file.mutex);
    file.bytes.resize(length);
  }

 private:
  struct Item {
    std::uint64_t id = 0;
    std::shared_ptr<MemoryFile> file;  // Null for a directory.
  };
  using Items = std::map<std::string, Item>;

  static FileInfo info_of(const Items::value_type& entry) {
    const auto& [path, item] = entry;
    FileInfo info{path.substr(path.rfind('/') + 1), !item.file, 0, now_ms(), std::to_string(item.id)};
    if (item.file) {
      const std::lock_guard lock(item.file->mutex);
      info.size = item.file->bytes.size();
    }
    return info;
  }

  // '0' is the character after the slash.
  std::pair<Items::iterator, Items::iterator> below(const std::string& path) {
    const std::string stem = path == "/" ? "" : path;
    return {items_.lower_bound(stem + '/'), items_.lower_bound(stem + '0')};
  }

  Item& add(const std::string& path) { return items_.try_emplace(path, Item{++last_id_}).first->second; }

  Item& require(const std::string& path) {
    const auto found = items_.find(path);
    if (found == items_.end()) fail(Error::Kind::not_found, "{}: no such file or directory", url(path));
    return found->second;
  }

  void require_room(const std::string& path) {
    require(parent_of(path));
    if (items_.contains(path)) fail(Error::Kind::exists, "{} exists already", url(path));
  }

  const std::shared_ptr<Store> real_;
  std::mutex mutex_;
  Items items_{{"/", {}}};
  std::uint64_t last_id_ = 0;
};

}  // namespace

Location in_memory(const Location& real) { return {std::make_shared<MemoryStore>(real.store), real.path}; }

}  // namespace outfall
