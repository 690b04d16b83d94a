#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/json_string.h"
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
  if (type_ == Type::text) return append_json_string(text(), out);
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
