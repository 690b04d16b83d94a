#include "connectors/files/members.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "codec/xz.h"
#include "connectors/files/archive.h"
#include "connectors/files/signatures.h"
#include "format/file_readers.h"

namespace outfall::files {
namespace {

constexpr std::size_t most_layers = 6;
constexpr std::uint64_t always_expands_to = 512 << 20;
// What a member counts for beside its bytes, so that empty ones cannot go on without end either.
constexpr std::uint64_t weight_of_member = 1 << 10;

// One wrapping of a file, as the last of its extensions tells.
struct Layer {
  enum class Kind : std::uint8_t { none, codec, xz, container, tar, zip };

  Kind kind = Kind::none;
  const CodecType* codec = nullptr;
  FileReaderType container{};

  [[nodiscard]] bool is_archive() const { return kind >= Kind::tar; }
};

// Takes that extension off a name in lower case.
Layer peel(const Options& options, std::string& name) {
  const auto take = [&](std::string_view extension) {
    if (!name.ends_with(extension)) return false;
    name.resize(name.size() - extension.size());
    return true;
  };
  using Alias = std::pair<std::string_view, std::string_view>;
  static constexpr std::array aliases{Alias{".tgz", ".tar.gz"}, Alias{".tbz", ".tar.bz2"},
                                      Alias{".tbz2", ".tar.bz2"}, Alias{".txz", ".tar.xz"},
                                      Alias{".tzst", ".tar.zst"}};
  for (const auto& [alias, meaning] : aliases) {
    if (take(alias)) name += meaning;
  }
  if (const CodecType* codec = options.registry->codec_of_file(name)) {
    name.resize(name.size() - codec->extension.size());
    return {Layer::Kind::codec, codec};
  }
  static const std::vector<FileReaderType> containers = file_readers();
  for (const FileReaderType& type : containers) {
    if (type.streams && take(type.extension)) return {.kind = Layer::Kind::container, .container = type};
  }
  using enum Layer::Kind;
  return {take(".xz") ? xz : take(".tar") ? tar : take(".zip") ? zip : none};
}

bool is_hidden_member(std::string_view name) {
  return std::ranges::any_of(split(name, '/'), [](const std::string& part) {
    return part != "." && part != ".." && is_hidden(part);
  });
}

template <class Read>
std::unique_ptr<Reader> reader_of(Read read) {
  struct Adapter final : Reader {
    explicit Adapter(Read action) : action(std::move(action)) {}
    std::size_t read(char* into, std::size_t size) override { return action(into, size); }
    Read action;
  };
  return std::make_unique<Adapter>(std::move(read));
}

class Unpacking final : public Members {
 public:
  Unpacking(const Options& options, StoredFile& stored, std::string name, std::uint64_t offset)
      : options_(options), stored_(stored), name_(std::move(name)), offset_(offset) {}

  bool next() override {
    member_.reset();
    if (!std::exchange(started_, true)) open_stored_file();
    while (!member_ && !levels_.empty()) open_next_member();
    return member_ != nullptr;
  }

  [[nodiscard]] const std::string& suffix() const override { return suffix_; }

  std::size_t read(char* into, std::size_t size) override { return member_->read(into, size); }

 private:
  // An archive that is open, inside the one before it.
  struct Level {
    std::unique_ptr<Archive> archive;
    std::string suffix;
    std::size_t layers;
  };

  void open_stored_file() {
    open(reader_of([this](char* into, std::size_t size) {
           const std::size_t got = stored_.read_at(offset_, into, size);
           offset_ += got;
           return got;
         }),
         name_, 0);
  }

  void open_next_member() {
    Archive& archive = *levels_.back().archive;
    const std::size_t layers = levels_.back().layers;
    suffix_ = levels_.back().suffix;
    const auto member = archive.next();
    if (!member) return levels_.pop_back();
    note_expansion(layers, weight_of_member);
    if (member->name == "[Content_Types].xml") refuse_office_document();
    if (!member->is_file || is_hidden_member(member->name)) return;
    suffix_ += "!/" + member->name.substr(member->name.starts_with("./") ? 2 : 0);
    open(limited(reader_of([&archive](char* into, std::size_t size) { return archive.read(into, size); }),
                 layers),
         member->name, layers);
  }

  // Unwraps a file that lies under so many layers, down to a member or to another level.
  void open(std::unique_ptr<Reader> reader, std::string_view full_name, std::size_t layers) {
    std::string name = lower_case(full_name);
    for (Layer layer = peel(options_, name); layer.kind != Layer::Kind::none; layer = peel(options_, name)) {
      if (++layers > most_layers) {
        fail(Error::Kind::failed, "it is packed more than {} times over, which is the limit", most_layers);
      }
      if (layer.is_archive()) {
        levels_.push_back({layer.kind == Layer::Kind::tar ? open_tar(std::move(reader))
                           : layers == 1                  ? open_stored_zip()
                                                          : open_inner_zip(*reader),
                           suffix_, layers});
        return;
      }
      reader = limited(decode(layer, std::move(reader)), layers);
    }
    member_ = std::move(reader);
  }

  [[nodiscard]] std::unique_ptr<Reader> decode(const Layer& layer, std::unique_ptr<Reader> stored) const {
    if (layer.kind == Layer::Kind::codec) return layer.codec->make({})->decompress(std::move(stored));
    if (layer.kind == Layer::Kind::xz) return decompress_xz(std::move(stored));
    return reader_of([this, read = layer.container.read, stored = std::move(stored),
                      lines = std::unique_ptr<Reader>()](char* into, std::size_t size) mutable {
      try {
        if (!lines)
          lines = read({.open = [&](std::uint64_t) { return std::move(stored); }}, *options_.registry);
        return lines->read(into, size);
      } catch (const Failure& failure) {
        throw Error(Error::Kind::failed, failure.what());
      }
    });
  }

  static std::unique_ptr<Archive> open_tar(std::shared_ptr<Reader> reader) {
    return std::make_unique<Archive>(
        [reader = std::move(reader)](std::uint64_t, char* into, std::size_t size) {
          return reader->read(into, size);
        },
        std::nullopt);
  }

  std::unique_ptr<Archive> open_stored_zip() {
    return std::make_unique<Archive>([this](std::uint64_t offset, char* into,
                                            std::size_t size) { return stored_.read_at(offset, into, size); },
                                     stored_.size());
  }

  std::unique_ptr<Archive> open_inner_zip(Reader& reader) const {
    constexpr std::size_t step = 64 << 10;
    const auto bytes = std::make_shared<Buffer>();
    while (const std::size_t got = reader.read(bytes->room(step), step)) {
      bytes->resize(bytes->size() + got);
      if (bytes->size() <= options_.content.memory) continue;
      fail(Error::Kind::failed,
           "a zip archive inside another file must fit a task's share of 'memory' ({}): raise that, or "
           "unpack it first",
           show_size(options_.content.memory));
    }
    return std::make_unique<Archive>(
        [bytes](std::uint64_t offset, char* into, std::size_t size) {
          return bytes->view().copy(into, size, std::min<std::uint64_t>(offset, bytes->size()));
        },
        bytes->size());
  }

  std::unique_ptr<Reader> limited(std::unique_ptr<Reader> reader, std::size_t layer) {
    return reader_of([this, reader = std::move(reader), layer](char* into, std::size_t size) {
      const std::size_t got = reader->read(into, size);
      note_expansion(layer, got);
      return got;
    });
  }

  // It is held against what has been read of the file, so a large one is refused as soon as a small one.
  void note_expansion(std::size_t layer, std::uint64_t bytes) {
    const std::uint64_t total = expanded_.at(layer - 1) += bytes;
    if (total <= always_expands_to || total / options_.content.max_expansion <= stored_.offset()) return;
    fail(Error::Kind::failed,
         "it expands to more than {} MB and {} times its size: if that is meant, raise max_expansion",
         always_expands_to >> 20, show_count(options_.content.max_expansion));
  }

  const Options& options_;
  StoredFile& stored_;
  std::string name_;
  std::uint64_t offset_;
  bool started_ = false;
  std::array<std::uint64_t, most_layers> expanded_{};
  std::vector<Level> levels_;
  std::unique_ptr<Reader> member_;
  std::string suffix_;
};

}  // namespace

Packing packing_of(const Options& options, std::string_view name) {
  std::string rest = lower_case(name);
  for (Packing packing = Packing::none;; packing = Packing::compressed) {
    const Layer layer = peel(options, rest);
    if (layer.is_archive()) return Packing::archive;
    if (layer.kind == Layer::Kind::none) return packing;
  }
}

std::unique_ptr<Members> unpack(const Options& options, StoredFile& stored, std::string name,
                                std::uint64_t offset) {
  return std::make_unique<Unpacking>(options, stored, std::move(name), offset);
}

}  // namespace outfall::files
