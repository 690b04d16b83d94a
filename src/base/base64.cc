#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>

namespace outfall {

std::string base64(std::string_view bytes) {
  Buffer quoted;
  append_base64(bytes, quoted);
  return std::string(quoted.view().substr(1, quoted.size() - 2));
}

void append_base64(std::string_view bytes, Buffer& out) {
  out.push_back('"');
  // The library ends it with a zero, which the quote then replaces.
  auto* const into = reinterpret_cast<unsigned char*>(out.room((bytes.size() + 2) / 3 * 4 + 1));
  out.resize(out.size() + EVP_EncodeBlock(into, reinterpret_cast<const unsigned char*>(bytes.data()),
                                          static_cast<int>(bytes.size())));
  out.push_back('"');
}

bool read_base64(std::string_view text, Buffer& out) {
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || padding > 2 || (padding > 0 && !text.ends_with('='))) return false;
  const std::size_t size = text.size() / 4 * 3;
  const int decoded =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(out.room(size + 1)),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (decoded != static_cast<int>(size)) return false;
  out.resize(out.size() + size - padding);
  return true;
}

}  // namespace outfall
