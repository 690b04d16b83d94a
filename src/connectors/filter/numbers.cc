#include "connectors/filter/numbers.h"

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace outfall::filter {

std::optional<Number> number_in(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto integer = parse_integer(text)) return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(real)) return {};
  return real;
}

std::optional<Number> number_of(const Value& value) {
  if (value.type() == Value::Type::integer) return value.integer();
  if (value.type() == Value::Type::real) return value.real();
  return value.has_text() ? number_in(value.text()) : std::nullopt;
}

}  // namespace outfall::filter
