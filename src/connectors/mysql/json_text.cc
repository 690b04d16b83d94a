#include "connectors/mysql/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/text.h"

namespace outfall::mysql {
namespace {

constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
constexpr std::string_view escape_names = "\"\\bfnrt";
constexpr std::uint64_t ones = 0x0101010101010101;

bool needs_escape(unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }

// The bytes before the first that needs an escape. They are added to `seen`, to tell ASCII from the rest.
std::size_t plain_prefix(std::string_view text, std::uint64_t& seen) {
  const auto has_below = [](std::uint64_t word, unsigned limit) { return (word - ones * limit) & ~word; };
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, text.data() + size, sizeof word);
    const std::uint64_t found =
        has_below(word, ' ') | has_below(word ^ ones * '"', 1) | has_below(word ^ ones * '\\', 1);
    if ((found & ones * 0x80) != 0) break;
    seen |= word;
  }
  for (; size < text.size() && !needs_escape(text[size]); ++size)
    seen |= static_cast<unsigned char>(text[size]);
  return size;
}

void append_mended(std::string_view text, Buffer& out) {
  while (!text.empty()) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    std::string_view character = text.substr(0, byte(0) < 0xc0   ? 1
                                                : byte(0) < 0xe0 ? 2
                                                : byte(0) < 0xf0 ? 3
                                                                 : 4);
    if (is_utf8(character)) {
      out.append(character);
    } else if (character.size() == 3 && byte(0) == 0xed && byte(1) >> 6 == 2 && byte(2) >> 6 == 2) {
      out.append(fmt::format("\\ud{:03x}", (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f)));
    } else {
      character = text.substr(0, 1);
      out.push_back('?');
    }
    text.remove_prefix(character.size());
  }
}

}  // namespace

void append_string(std::string_view text, Buffer& out) {
  out.push_back('"');
  for (;;) {
    std::uint64_t seen = 0;
    const std::string_view plain(text.data(), plain_prefix(text, seen));
    (seen & ones * 0x80) == 0 || is_utf8(plain) ? out.append(plain) : append_mended(plain, out);
    if (plain.size() == text.size()) break;
    const char special = text[plain.size()];
    const std::size_t name = escaped.find(special);
    out.append(name == std::string_view::npos ? fmt::format("\\u{:04x}", static_cast<int>(special))
                                              : std::string{'\\', escape_names[name]});
    text.remove_prefix(plain.size() + 1);
  }
  out.push_back('"');
}

std::string json_string(std::string_view text) {
  Buffer string;
  append_string(text, string);
  return std::string(string.view());
}

void append_unescaped(std::string_view string, Buffer& out) {
  std::string_view rest = string.substr(1, string.size() - 2);
  for (std::size_t plain = 0; (plain = rest.find('\\')) != std::string_view::npos;) {
    out.append(rest.substr(0, plain));
    const std::string_view escape = rest.substr(plain, rest[plain + 1] == 'u' ? 6 : 2);
    unsigned code = 0;
    std::from_chars(escape.data() + 2, escape.data() + escape.size(), code, 16);
    if (escape[1] != 'u') code = static_cast<unsigned char>(escaped[escape_names.find(escape[1])]);
    if (code >= 0x80) out.append(std::string{'\xed', static_cast<char>(0x80 | (code >> 6 & 0x3f))});
    out.push_back(static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3f) : code));
    rest.remove_prefix(plain + escape.size());
  }
  out.append(rest);
}

}  // namespace outfall::mysql
