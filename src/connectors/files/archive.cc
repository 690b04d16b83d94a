#include "connectors/files/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

#include "base/fail.h"
#include "base/text.h"

namespace outfall::files {
namespace {

constexpr std::size_t input_size = 64 << 10;
constexpr std::int64_t tar_block = 512;
// libarchive allots whatever dictionary a member asks for, but fills no more of it than it delivers.
constexpr std::uint64_t largest_lzma_member = 128 << 20;

// libarchive gives names in the encoding of the thread's locale, and drops one that does not fit it.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = uselocale(utf8);
  }
  ~Utf8Locale() { uselocale(before_); }
  Utf8Locale(const Utf8Locale&) = delete;

 private:
  locale_t before_;
};

std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }

[[noreturn]] void cut_off() { fail(Error::Kind::failed, "its tar data is cut off (truncated)"); }

}  // namespace

Archive::Archive(ReadAt read_at, std::optional<std::uint64_t> zip_size)
    : read_at_(std::move(read_at)), zip_size_(zip_size), archive_(archive_read_new(), archive_read_free) {
  archive* const handle = archive_.get();
  if (handle == nullptr) throw std::bad_alloc();
  if (zip_size_) {
    archive_read_support_format_zip_seekable(handle);
    archive_read_set_seek_callback(handle, [](archive*, void* data, la_int64_t offset, int whence) {
      Archive& self = *static_cast<Archive*>(data);
      self.offset_ = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.offset_ : *self.zip_size_);
      return static_cast<la_int64_t>(self.offset_);
    });
  } else {
    archive_read_support_format_tar(handle);
    // This also reads on to the checksum of whatever compressed it.
    archive_read_set_options(handle, "tar:read_concatenated_archives");
  }
  archive_read_set_read_callback(handle, [](archive*, void* data, const void** bytes) -> la_ssize_t {
    Archive& self = *static_cast<Archive*>(data);
    try {
      *bytes = self.input_.room(input_size);
      const std::size_t got = self.read_at_(self.offset_, self.input_.data(), input_size);
      self.offset_ += got;
      self.input_ended_ = got == 0;
      return static_cast<la_ssize_t>(got);
    } catch (...) {
      self.input_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  });
  archive_read_set_callback_data(handle, this);
  if (archive_read_open1(handle) == ARCHIVE_OK && !input_error_) return;
  if (input_error_) std::rethrow_exception(input_error_);
  // libarchive does not know a zip archive that is nothing but its closing record.
  constexpr std::size_t closing_record = 22;
  if (zip_size_ == closing_record && std::string_view(input_.data(), closing_record).starts_with("PK\5\6")) {
    archive_.reset();
    return;
  }
  fail(Error::Kind::failed, "its {} data is cut off (truncated), or it is in another format",
       zip_size_ ? "zip" : "tar");
}

std::optional<Archive::Member> Archive::next() {
  archive* const handle = archive_.get();
  if (handle == nullptr) return {};
  const Utf8Locale locale;
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(handle, &entry);
  const bool odd_name =
      result == ARCHIVE_WARN && text_of(archive_error_string(handle)).find("convert") != std::string::npos;
  if (input_error_ || (result < 0 && !odd_name)) throw_error();
  if (result == ARCHIVE_EOF) {
    // libarchive does not insist on the block of zeros that ends a tar archive.
    if (!zip_size_ && archive_filter_bytes(handle, 0) - archive_read_header_position(handle) < tar_block)
      cut_off();
    return {};
  }
  const std::string_view method = text_of(archive_format_name(handle));
  has_dictionary_ = method.ends_with("(lzma)") || method.ends_with("(xz)");
  encrypted_ = archive_entry_is_encrypted(entry) != 0;
  // libarchive takes an empty LZMA member for a damaged one.
  is_empty_ = has_dictionary_ && archive_entry_size(entry) == 0;
  delivered_ = 0;
  const std::string_view name = text_of(archive_entry_pathname(entry));
  return Member{name.empty() ? fmt::format("member {}", archive_file_count(handle)) : std::string(name),
                archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr};
}

std::size_t Archive::read(char* into, std::size_t size) {
  if (encrypted_) fail(Error::Kind::failed, "it is protected by a password: pack it without one");
  if (is_empty_) return 0;
  const la_ssize_t got = archive_read_data(archive_.get(), into, size);
  if (got < 0 || input_error_) throw_error();
  delivered_ += got;
  if (has_dictionary_ && delivered_ > largest_lzma_member) {
    fail(Error::Kind::failed,
         "it is over the limit of {} MB for zip's LZMA and xz methods: pack it with deflate",
         largest_lzma_member >> 20);
  }
  return got;
}

void Archive::throw_error() const {
  if (input_error_) std::rethrow_exception(input_error_);
  if (input_ended_ && !zip_size_) cut_off();
  const std::string_view why = trim(text_of(archive_error_string(archive_.get())));
  fail(Error::Kind::failed, "its {} data is {}: {}", zip_size_ ? "zip" : "tar",
       why.starts_with("Unsupported") ? "of a kind that cannot be read" : "damaged",
       why.empty() ? "it does not decode" : why);
}

}  // namespace outfall::files
