#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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

void append_quoted(std::string_view text, Buffer& out) {
  const auto needs_escape = [](char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\';
  };
  // With no early exit, the compiler checks many bytes at a time.
  unsigned char bits = 0;
  unsigned char escapes = 0;
  for (const char c : text) {
    bits |= static_cast<unsigned char>(c);
    escapes |= static_cast<unsigned char>(needs_escape(c));
  }
  if (bits >= 0x80 && !is_utf8(text)) throw Failure("a field is not UTF-8 text, which JSON requires");
  out.push_back('"');
  while (escapes != 0) {
    const std::size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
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
