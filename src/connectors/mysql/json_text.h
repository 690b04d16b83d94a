#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "outfall/bytes.h"

// Writes JSON's values.
namespace outfall::mysql {

// Escapes as MySQL's own JSON does. MySQL lets surrogates into UTF-8, and those are escaped too; any other
// byte that is not UTF-8 becomes a question mark, as it does when the server converts it.
void append_string(std::string_view text, Buffer& out);
[[nodiscard]] std::string json_string(std::string_view text);
// Appends the text that `append_string` made that string from.
void append_unescaped(std::string_view string, Buffer& out);

// A real has the fewest digits that tell it from its neighbours.
template <class Number>
void append_number(Number number, Buffer& out) {
  if constexpr (std::is_floating_point_v<Number>) {
    // Readers take -0 for the integer, which has no sign.
    if (number == 0 && std::signbit(number)) return out.append("-0.0");
  }
  constexpr std::size_t longest = 32;
  char* const at = out.room(longest);
  out.resize(out.size() + (std::to_chars(at, at + longest, number).ptr - at));
}

}  // namespace outfall::mysql
