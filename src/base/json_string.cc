#include "base/json_string.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/lanes.h"
#include "base/text.h"
#include "outfall/error.h"

namespace outfall {
namespace {

[[gnu::noinline]] void append_with_care(std::string_view text, Buffer& out) {
  const auto needs_escape = [](auto c) { return ((c >= 0) & (c < ' ')) | (c == '"') | (c == '\\'); };
  if (!is_utf8(text)) throw Failure("a field is not UTF-8 text, which JSON requires");
  out.push_back('"');
  for (const bool escapes = any_byte(text, needs_escape); escapes;) {
    const std::size_t plain =
        std::ranges::find_if(text, [&](signed char c) { return needs_escape(c) != 0; }) - text.begin();
    if (plain == text.size()) break;
    out.append(text.substr(0, plain));
    constexpr std::string_view named = "\"\\\n\r\t";
    const std::size_t name = named.find(text[plain]);
    out.append(name == std::string_view::npos ? fmt::format("\\u{:04x}", static_cast<int>(text[plain]))
                                              : std::string{'\\', "\"\\nrt"[name]});
    text.remove_prefix(plain + 1);
  }
  out.append(text);
  out.push_back('"');
}

}  // namespace

void append_json_string(std::string_view text, Buffer& out) {
  char* const at = out.room(text.size() + 2);
  if (copy_finds(text, at + 1, [](Lanes c) { return (c < ' ') | (c == '"') | (c == '\\'); }))
    return append_with_care(text, out);
  at[0] = at[text.size() + 1] = '"';
  out.resize(out.size() + text.size() + 2);
}

std::string json_string(std::string_view bytes) {
  std::string mended;
  if (!is_utf8(bytes)) {
    while (!bytes.empty()) {
      const int size = std::max(1, std::countl_one(static_cast<unsigned char>(bytes.front())));
      const std::string_view character = bytes.substr(0, size);
      const bool sound = is_utf8(character);
      mended += sound ? character : "\uFFFD";
      bytes.remove_prefix(sound ? character.size() : 1);
    }
    bytes = mended;
  }
  Buffer json;
  append_json_string(bytes, json);
  return std::string(json.view());
}

}  // namespace outfall
