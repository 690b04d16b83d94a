#include "connectors/parse/schema.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "outfall/error.h"

namespace outfall::parse {
namespace {

[[noreturn]] void refuse(std::string_view field, std::string_view shown, FieldType type) {
  constexpr std::array names{"", "a string", "a whole number of 64 bits", "a double such as 1234.5",
                             "true or false"};
  throw Failure(fmt::format("field '{}' is {}, which is not {}", field, shown,
                            names.at(static_cast<std::size_t>(type))));
}

std::optional<Value> to_number(std::string_view text, FieldType type) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (type == FieldType::integer) {
    // Spreadsheets and pandas write 4 as 4.0.
    const std::size_t last = text.find_last_not_of('0');
    return parse_integer(last < text.size() && text[last] == '.' ? text.substr(0, last) : text);
  }
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(real)) return {};
  return real;
}

std::optional<Value> to_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  return {};
}

}  // namespace

FieldType read_type(const Setting& name) {
  using enum FieldType;
  return std::array{string, integer, integer, real, boolean}.at(
      name.choice({"string", "int", "long", "double", "boolean"}));
}

Value convert(std::string_view text, FieldType type, std::string_view field) {
  if (type <= FieldType::string) return text;
  const std::string_view bare = trim(text);
  if (bare.empty()) return {};
  const std::optional<Value> value = type == FieldType::boolean ? to_boolean(bare) : to_number(bare, type);
  if (!value) refuse(field, excerpt(text), type);
  return *value;
}

Value conform(const Value& value, FieldType type, std::string_view field) {
  using enum Value::Type;
  constexpr std::array held_as{null, text, integer, real, boolean};
  if (value.is_null() || value.type() == held_as.at(static_cast<std::size_t>(type))) return value;
  if (type == FieldType::real && value.type() == integer &&
      static_cast<long double>(value.real()) == static_cast<long double>(value.integer())) {
    return value.real();
  }
  // From 2^53 on, a double may have been rounded.
  if (type == FieldType::integer && value.type() == real && std::abs(value.real()) < 0x1p53 &&
      std::trunc(value.real()) == value.real()) {
    return static_cast<std::int64_t>(value.real());
  }
  refuse(field, (value.type() == text ? "the string " : "") + excerpt(value.to_string()), type);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace outfall::parse
