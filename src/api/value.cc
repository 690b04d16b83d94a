#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/lanes.h"
#include "base/text.h"
#include "outfall/error.h"
#include "outfall/tuple.h"

namespace outfall {
namespace {

template <class Number>
void append_number(Number number, Buffer& out) {
  constexpr std::size_t longest = 32;
  char* at = out.room(longest);
  out.resize(out.size() + (std::to_chars(at, at + longest, number).ptr - at));
}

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

void append_quoted(std::string_view text, Buffer& out) {
  char* const at = out.room(text.size() + 2);
  if (copy_finds(text, at + 1, [](Lanes c) { return (c < ' ') | (c == '"') | (c == '\\'); }))
    return append_with_care(text, out);
  at[0] = at[text.size() + 1] = '"';
  out.resize(out.size() + text.size() + 2);
}

}  // namespace

void Value::refuse(Type wanted) const {
  constexpr std::array names{"null",     "true or false", "a whole number",
                             "a number", "text",          "a list or a map"};
  throw Failure(fmt::format("a field is {}, where {} was expected", names.at(static_cast<std::size_t>(type_)),
                            names.at(static_cast<std::size_t>(wanted))));
}

double Value::real_of_json() const {
  double real = 0;
  if (type_ != Type::json || std::from_chars(text_, text_ + size_, real).ec != std::errc())
    refuse(Type::real);
  return real;
}

void Value::append_text(Buffer& out) const {
  if (has_text()) return out.append(text());
  if (type_ == Type::integer) return append_number(integer_, out);
  if (type_ == Type::real) return append_number(real_, out);
  if (type_ == Type::boolean) out.append(boolean() ? "true" : "false");
}

void Value::append_json(Buffer& out) const {
  if (type_ == Type::text) return append_quoted(text(), out);
  if (type_ == Type::real && !std::isfinite(real_))
    throw Failure("a field is infinite or NaN, which JSON cannot hold");
  is_null() ? out.append("null") : append_text(out);
}

std::string Value::to_string() const {
  Buffer text;
  append_text(text);
  return std::string(text.view());
}

}  // namespace outfall
