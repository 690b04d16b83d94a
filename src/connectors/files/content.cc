#include "connectors/files/content.h"

#include <array>

#include "base/fail.h"

namespace outfall::files {
namespace {

class CountingReader final : public Reader {
 public:
  CountingReader(std::unique_ptr<Reader> inner, std::uint64_t& count)
      : inner_(std::move(inner)), count_(count) {}

  std::size_t read(char* into, std::size_t size) override {
    const std::size_t got = inner_->read(into, size);
    count_ += got;
    return got;
  }

 private:
  std::unique_ptr<Reader> inner_;
  std::uint64_t& count_;
};

}  // namespace

Content::Content(const Options& options, const ListedFile& file, std::uint64_t offset)
    : stored_offset_(offset) {
  Store& store = *options.root.store;
  reader_ = std::make_unique<CountingReader>(store.open(file.path, offset), stored_offset_);
  if (!file.info.id.empty() && store.stat(file.path).value_or(FileInfo()).id != file.info.id) {
    fail(Error::Kind::not_found, "{} was replaced a moment ago", file.url);
  }
  if (const CodecType* codec = options.registry->codec_of_file(file.info.name)) {
    reader_ = codec->make({})->decompress(std::move(reader_));
  }
}

void Content::read(Buffer& into, std::size_t count) {
  while (count > 0 && !ended_) {
    const std::size_t got = reader_->read(into.room(count), count);
    into.resize(into.size() + got);
    count -= got;
    ended_ = got == 0;
  }
}

bool is_compressed(const Options& options, const ListedFile& file) {
  return options.registry->codec_of_file(file.info.name) != nullptr;
}

void require_lines(std::string_view start) {
  using namespace std::string_view_literals;
  struct Signature {
    std::size_t at;
    std::string_view bytes;
    std::string_view verdict;
  };
  constexpr std::string_view wide =
      "it is UTF-16 or UTF-32 text: convert it to UTF-8, for example with iconv";
  static constexpr std::array signatures{
      Signature{0, "\xff\xfe", wide},
      Signature{0, "\xfe\xff", wide},
      Signature{0, "\0\0\xfe\xff"sv, wide},
      Signature{0, "\x1f\x8b\x08", "it holds gzip data: add .gz to its name"},
      Signature{0, "\x28\xb5\x2f\xfd", "it holds zstd data: add .zst to its name"},
      Signature{4, "1AY&SY", "it holds bzip2 data: add .bz2 to its name"},
      Signature{0, "\xfd\x37zXZ", "it holds xz data: unpack it first"},
      Signature{0, "PK\x03\x04", "it is a zip archive: unpack it first"},
      Signature{257, "ustar\0"sv, "it is a tar archive: unpack it first"},
      Signature{257, "ustar  \0"sv, "it is a tar archive: unpack it first"},
  };
  for (const auto& [at, bytes, verdict] : signatures) {
    if (start.size() > at && start.substr(at).starts_with(bytes)) fail(Error::Kind::failed, "{}", verdict);
  }
  // With no byte order mark, ASCII in UTF-16 shows as every other byte being zero.
  bool alternating = start.size() >= 8;
  for (std::size_t at = 1; alternating && at < 8; ++at)
    alternating = (start[at] == 0) != (start[at - 1] == 0);
  if (alternating) fail(Error::Kind::failed, "{}", wide);
}

}  // namespace outfall::files
