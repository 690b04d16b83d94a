#include "base/base64.h"

#include <openssl/evp.h>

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

}  // namespace outfall
