#include "connectors/files/signatures.h"

#include <array>

#include "base/fail.h"

namespace outfall::files {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t at;
  std::string_view bytes;
  std::string_view meaning;

  [[nodiscard]] bool fits(std::string_view start) const {
    return start.size() > at && start.substr(at).starts_with(bytes);
  }
};

}  // namespace

std::string_view evident_encoding(std::string_view start) {
  static constexpr std::array marks{
      Signature{0, "\xef\xbb\xbf", "UTF-8"},      Signature{0, "\xff\xfe\0\0"sv, "UTF-32LE"},
      Signature{0, "\0\0\xfe\xff"sv, "UTF-32BE"}, Signature{0, "\xff\xfe", "UTF-16LE"},
      Signature{0, "\xfe\xff", "UTF-16BE"},
  };
  for (const Signature& mark : marks) {
    if (mark.fits(start)) return mark.meaning;
  }
  // With no byte order mark, ASCII in UTF-16 shows as every other byte being zero.
  bool alternating = start.size() >= 8;
  for (std::size_t at = 1; alternating && at < 8; ++at)
    alternating = (start[at] == 0) != (start[at - 1] == 0);
  return !alternating ? "" : start[0] == 0 ? "UTF-16BE" : "UTF-16LE";
}

void require_text(std::string_view start) {
  constexpr std::string_view zip = "PK\x03\x04";
  const auto names = [&](std::string_view member) { return start.find(member) != std::string::npos; };
  if (start.starts_with("\xd0\xcf\x11\xe0\xa1\xb1") ||
      (start.starts_with(zip) && (names("[Content_Types].xml") || names("docProps/app.xml") ||
                                  names("xl/work") || names("vnd.oasis.opendocument")))) {
    refuse_office_document();
  }
  static constexpr std::array signatures{
      Signature{0, "\x1f\x8b\x08", "it holds gzip data: add .gz to its name"},
      Signature{0, "\x28\xb5\x2f\xfd", "it holds zstd data: add .zst to its name"},
      Signature{4, "1AY&SY", "it holds bzip2 data: add .bz2 to its name"},
      Signature{0, "\xfd\x37zXZ", "it holds xz data: add .xz to its name"},
      Signature{0, zip, "it is a zip archive: add .zip to its name"},
      Signature{257, "ustar\0"sv, "it is a tar archive: name it .tar, or .tar.gz and the like"},
      Signature{257, "ustar  \0"sv, "it is a tar archive: name it .tar, or .tar.gz and the like"},
      Signature{0, "Obj\x01", "it is an Avro file: add .avro to its name"},
      Signature{0, "SEQ\x06", "it is a SequenceFile: `outfall cat` prints it as lines"},
      Signature{0, "7z\xbc\xaf\x27\x1c", "it is a 7z archive: pack it as zip or tar"},
      Signature{0, "Rar!\x1a\x07", "it is a RAR archive: pack it as zip or tar"},
  };
  for (const Signature& signature : signatures) {
    if (signature.fits(start)) fail(Error::Kind::failed, "{}", signature.meaning);
  }
}

void refuse_office_document() {
  fail(Error::Kind::failed,
       "it is an Excel workbook (.xlsx, .xls) or another office document: save it as CSV");
}

}  // namespace outfall::files
