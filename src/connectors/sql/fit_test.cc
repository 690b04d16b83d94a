#include "connectors/sql/fit.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "connectors/sql/digits.h"
#include "outfall/error.h"

namespace outfall::sql {
namespace {

using enum Column::Type;

std::string fitted(const Value& value, const Column& column) {
  const Stream stream;
  Block arena(stream);
  try {
    return fit(value, column, arena).to_string();
  } catch (const Failure&) {
    return "refused";
  }
}

TEST(Digits, ReadsOnlyDecimalNumbers) {
  EXPECT_EQ(Digits::of("-001.2500e+2"), (Digits{true, "125", 3}));
  EXPECT_EQ(Digits::of("+.005"), (Digits{false, "5", -2}));
  EXPECT_EQ(Digits::of("-0.0"), Digits());
  for (const char* text : {"", "-", ".", "1.2.3", "1e", "e5", "0x10", "1 2", "nan", "1e99999999999"})
    EXPECT_EQ(Digits::of(text), std::nullopt) << text;
}

RC_GTEST_PROP(Fit, AnIntegerIsTheSameHoweverWritten, (std::int64_t number)) {
  for (const char* tail : {"", ".0", "e0", ".000 "})
    RC_ASSERT(fitted(std::to_string(number) + tail, {.type = integer}) == std::to_string(number));
  RC_ASSERT(fitted(std::to_string(number) + ".01", {.type = integer}) == "refused");
}

RC_GTEST_PROP(Fit, AnyPrintedDoubleFitsADouble, (double number)) {
  RC_PRE(std::isfinite(number));
  const std::string shortest = Value(number).to_string();
  RC_ASSERT(fitted(shortest, {.type = real}) == shortest);
  RC_ASSERT(fitted(fmt::format("{:.17g}", number), {.type = real}) == shortest);
}

TEST(Fit, RefusesWhatARealWouldLose) {
  for (const char* text : {"9007199254740993", "0.12345678901234567891", "1e400", "1e-400"})
    EXPECT_EQ(fitted(text, {.type = real}), "refused") << text;
  for (const char* text : {"16777217", "1e39", "1e-50"})
    EXPECT_EQ(fitted(text, {.type = single}), "refused") << text;
  EXPECT_EQ(fitted(NAN, {.type = real}), "refused");
}

TEST(Fit, KeepsSqliteFromMakingNumbersOfText) {
  EXPECT_EQ(fitted("00123", {.type = numeric}), "refused");
  EXPECT_EQ(fitted("12345678901234567890123", {.type = numeric}), "refused");
  EXPECT_EQ(fitted("2026-03-01", {.type = numeric}), "2026-03-01");
  EXPECT_EQ(fitted("00123", {.type = any}), "00123");
}

TEST(Fit, MovesAnOffsetToUtcOnlyWhereTheColumnHasNoZone) {
  const char* given = "1969-12-31 23:30:00.000001-01:00";
  EXPECT_EQ(fitted(given, {.type = datetime, .scale = 6}), "1970-01-01T00:30:00.000001");
  EXPECT_EQ(fitted(given, {.type = instant, .scale = 6}), given);
  EXPECT_EQ(fitted(given, {.type = instant, .scale = 5}), "refused");
  EXPECT_EQ(fitted("12:00:00+01", {.type = time}), "refused");
}

}  // namespace
}  // namespace outfall::sql
