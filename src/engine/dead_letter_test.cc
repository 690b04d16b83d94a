#include "engine/dead_letter.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "outfall/error.h"

namespace outfall {
namespace {

const Stream one_field{.fields = {"x"}, .component = "sender"};

Value through_a_letter(const Value& value, Block& arena) {
  const std::string line = dead_letter(Tuple(one_field, &value, nullptr), "bolt", "why", {});
  EXPECT_EQ(line.find('\n'), std::string::npos);
  return Letter(line, arena).tuple.value().at("x");
}

RC_GTEST_PROP(DeadLetter, GivesBackEachValue,
              (bool flag, std::int64_t number, double real, const std::string& text)) {
  Block arena(one_field);
  for (const Value& value : {Value(), Value(flag), Value(number), Value(real), Value(text)})
    RC_ASSERT(through_a_letter(value, arena) == value);
}

TEST(DeadLetter, KeepsWhatPlainJsonWouldChange) {
  Block arena(one_field);
  for (const char* json : {R"({"b":1.10,"a":[123456789012345678901234567890]})", "19.90", R"("text")", "null",
                           R"({"base64":"AA=="})", R"({"json":1})", R"({"real":"inf"})"}) {
    EXPECT_TRUE(through_a_letter(Value::json(json), arena) == Value::json(json)) << json;
  }
  for (const double real : {1.0, -0.0, 1e300, -HUGE_VAL})
    EXPECT_TRUE(through_a_letter(real, arena) == Value(real)) << real;
}

TEST(DeadLetter, ReadsThoseOfEarlierReleases) {
  Block arena(one_field);
  const Letter letter(
      R"({"component":"b","reason":"r","tuple":{"a":{"base64":"/w=="},"b":{"json":1},"c":0.5}})", arena);
  EXPECT_FALSE(letter.whole.has_value());
  EXPECT_EQ(letter.target, "b");
  EXPECT_TRUE(letter.tuple ==
              Letter::Fields({{"a", "\xff"}, {"b", Value::json(R"({"json":1})")}, {"c", 0.5}}));
}

TEST(DeadLetter, RefusesOtherLines) {
  Block arena(one_field);
  for (const char* line :
       {"", "[]", "{}", R"({"component":"b","position":"x"})", R"({"component":"b","tuple":{"a")",
        R"({"component":"b","value_base64":"?"})", R"({"component":"b","land":1})"}) {
    EXPECT_THROW(Letter(line, arena), Failure) << line;
  }
}

}  // namespace
}  // namespace outfall
