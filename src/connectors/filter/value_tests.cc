#include "connectors/filter/value_tests.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/text.h"

namespace outfall::filter {
namespace {

// Holds any 64-bit integer and any double exactly.
using Number = long double;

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

// As a double, a long id such as an ICCID would equal its neighbours.
bool is_long_id(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos && !parse_integer(text);
}

// Tests a value as a person would write it. Null fails.
template <class Test>
ValueTest on_text(Test test) {
  return [test = std::move(test), scratch = std::make_shared<Buffer>()](const Value& value) {
    if (value.has_text()) return test(value.text());
    scratch->resize(0);
    value.append_text(*scratch);
    return !value.is_null() && test(scratch->view());
  };
}

ValueTest member_of(const std::vector<std::string>& operands) {
  std::vector<std::string> texts;
  std::vector<Number> numbers;
  for (const std::string& operand : operands) {
    const auto number = is_long_id(operand) ? std::nullopt : number_in(operand);
    number ? numbers.push_back(*number) : texts.push_back(operand);
  }
  std::ranges::sort(texts);
  std::ranges::sort(numbers);
  ValueTest among_texts = on_text(
      [texts](std::string_view text) { return std::ranges::binary_search(texts, text, std::less()); });
  if (numbers.empty()) return among_texts;
  return [numbers, among_texts](const Value& value) {
    const auto number = number_of(value);
    return (number && std::ranges::binary_search(numbers, *number)) || among_texts(value);
  };
}

template <class Order>
ValueTest ordered(const Setting& operand) {
  if (const auto bound = number_in(operand.text())) {
    return [bound](const Value& value) {
      const auto number = number_of(value);
      return number && Order()(*number, *bound);
    };
  }
  return on_text([bound = operand.text()](std::string_view text) { return Order()(text, bound); });
}

ValueTest matching(const Setting& pattern) {
  auto regex = std::make_shared<const RE2>(pattern.text(), RE2::Quiet);
  if (!regex->ok()) pattern.refuse("is not an RE2 pattern: " + regex->error());
  return on_text([regex](std::string_view text) {
    return RE2::PartialMatch({text.data(), text.size()}, *regex);
  });
}

}  // namespace

std::vector<Option> declare_value_tests() {
  return {{"eq"}, {"ne"}, {"lt"}, {"le"}, {"gt"}, {"ge"}, {"in"}, {"matches"}, {"is_null"}};
}

ValueTest make_value_test(const Setting& test) {
  if (test.key == "eq") return member_of({test.text()});
  if (test.key == "ne") return std::not_fn(member_of({test.text()}));
  if (test.key == "in") return member_of(test.texts());
  if (test.key == "lt") return ordered<std::less<>>(test);
  if (test.key == "le") return ordered<std::less_equal<>>(test);
  if (test.key == "gt") return ordered<std::greater<>>(test);
  if (test.key == "ge") return ordered<std::greater_equal<>>(test);
  if (test.key == "matches") return matching(test);
  return [wanted = test.flag()](const Value& value) { return value.is_null() == wanted; };
}

}  // namespace outfall::filter
