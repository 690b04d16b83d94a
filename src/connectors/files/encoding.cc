#include "connectors/files/encoding.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace outfall::files {
namespace {

// Null if there is none of that name.
std::unique_ptr<UConverter, void (*)(UConverter*)> open_converter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  return {ucnv_open(name.c_str(), &status), ucnv_close};
}

// Whether a line feed is the number 10, and nothing carries over it.
bool has_plain_lines(UConverter* converter) {
  constexpr std::array stateful{UCNV_UTF7, UCNV_IMAP_MAILBOX, UCNV_SCSU, UCNV_BOCU1, UCNV_HZ, UCNV_ISCII};
  if (std::ranges::count(stateful, ucnv_getType(converter)) > 0) return false;
  UErrorCode status = U_ZERO_ERROR;
  if (std::string_view(ucnv_getName(converter, &status)).starts_with("UTF-")) return true;
  std::array<char, 16> bytes{};
  return ucnv_fromUChars(converter, bytes.data(), bytes.size(), u"\n", 1, &status) == 1 && bytes[0] == '\n';
}

void note_invalid(const void* valid, UConverterToUnicodeArgs* arguments, const char* bytes, std::int32_t size,
                  UConverterCallbackReason reason, UErrorCode* status) {
  if (reason <= UCNV_IRREGULAR) *static_cast<bool*>(const_cast<void*>(valid)) = false;
  UCNV_TO_U_CALLBACK_SUBSTITUTE(nullptr, arguments, bytes, size, reason, status);
}

}  // namespace

std::string read_encoding(const Setting& given) {
  const auto converter = open_converter(given.text());
  if (!converter || given.text().empty())
    given.refuse("expected an encoding such as GBK, GB18030, UTF-16, Latin-1 or windows-1252");
  if (!has_plain_lines(converter.get()))
    given.refuse("its lines cannot be read one by one: convert the files to UTF-8, for example with iconv");
  UErrorCode status = U_ZERO_ERROR;
  const std::string name = ucnv_getName(converter.get(), &status);
  // Their variants differ only in what they make of a byte order mark.
  return name.starts_with("UTF-") ? name.substr(0, name.find(',')) : name;
}

Transcoder::Transcoder(const std::string& encoding)
    : from_(open_converter(encoding)), to_(open_converter("UTF-8")) {
  if (!from_ || !to_) throw std::bad_alloc();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_setToUCallBack(from_.get(), note_invalid, &valid_, nullptr, nullptr, &status);
}

bool Transcoder::append(std::string_view line, Buffer& out) {
  if (line.empty()) return true;
  const std::size_t room = 4 * line.size() + 8;
  char* const start = out.room(room);
  char* end = start;
  const char* from = line.data();
  UErrorCode status = U_ZERO_ERROR;
  // No character of a double-byte encoding has this byte, but ICU, like Windows, gives it a private one.
  valid_ = ucnv_getMaxCharSize(from_.get()) != 2 || line.find('\xff') == std::string::npos;
  ucnv_convertEx(to_.get(), from_.get(), &end, start + room, &from, from + line.size(), nullptr, nullptr,
                 nullptr, nullptr, true, true, &status);
  out.resize(out.size() + (end - start));
  if (valid_ && U_SUCCESS(status)) return true;
  // ICU's substitutes, U+FFFD and SUB, must not pass for text in a header.
  std::replace_if(
      start, end, [](char byte) { return byte == '\xef' || byte == '\x1a'; }, '\xff');
  return false;
}

}  // namespace outfall::files
