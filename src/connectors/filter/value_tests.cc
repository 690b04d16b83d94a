#include "connectors/filter/value_tests.h"

#include <re2/re2.h>

#include "connectors/filter/numbers.h"

namespace outfall::filter {
namespace {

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
  Members members;
  for (const std::string& operand : operands) members.add(operand);
  return [members = std::move(members)](const Value& value) { return members.has(value); };
}

ValueTest member_of(const std::shared_ptr<const Members>& latest) {
  return [&latest](const Value& value) { return latest->has(value); };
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

ValueTest make_value_test(const Setting& test, const LookUp& look_up) {
  if (test.key == "eq") return member_of(std::vector{test.text()});
  if (test.key == "ne") return std::not_fn(member_of(std::vector{test.text()}));
  if (test.key == "in" && test.kind == Setting::Kind::map) return member_of(look_up(test));
  if (test.key == "in") return member_of(test.texts());
  if (test.key == "lt") return ordered<std::less<>>(test);
  if (test.key == "le") return ordered<std::less_equal<>>(test);
  if (test.key == "gt") return ordered<std::greater<>>(test);
  if (test.key == "ge") return ordered<std::greater_equal<>>(test);
  if (test.key == "matches") return matching(test);
  return [wanted = test.flag()](const Value& value) { return value.is_null() == wanted; };
}

}  // namespace outfall::filter
