#include "base/small_file.h"

#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"

namespace outfall {

std::string read_small_file(const std::string& path) {
  constexpr std::size_t limit = 256 << 10;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text(limit + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    fail(Error::Kind::usage, "cannot read {}: {}", path, system_message(errno));
  }
  if (text.size() > limit) {
    fail(Error::Kind::usage, "cannot read {}: it is over the limit of {}", path, show_size(limit));
  }
  return text;
}

}  // namespace outfall
