#include "cli/output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/fail.h"
#include "base/host.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall::cli {

void print(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EPIPE) {
      std::_Exit(EXIT_SUCCESS);
    } else if (errno != EINTR) {
      fail(Error::Kind::failed, "cannot write to standard output: {}", system_message(errno));
    }
  }
}

void tell(std::string_view message) {
  if (log::uses_json()) return log::info(trim(message));
  std::fputs((printable(message) + '\n').c_str(), stderr);
}

void tell_error(std::string_view message) {
  log::uses_json() ? log::error(message) : tell(fmt::format("outfall: {}", message));
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : log::redact(text)) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      result += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
  }
  return result;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", show_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace outfall::cli
