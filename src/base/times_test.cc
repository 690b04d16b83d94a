#include "base/times.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace outfall {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t march_first = 1'772'323'200'000;
constexpr std::int64_t hour = 3'600'000;

TEST(Times, AreUtcUnlessTheyHaveAnOffset) {
  EXPECT_EQ(parse_time("2026-03-01"), march_first);
  EXPECT_EQ(parse_time("2026-03-01 12:00"), march_first + 12 * hour);
  EXPECT_EQ(parse_time("2026-03-01T12:00:00.250Z"), march_first + 12 * hour + 250);
  EXPECT_EQ(parse_time("2026-03-01T12:00:00+08:00"), march_first + 4 * hour);
  EXPECT_EQ(parse_time("2026-03-01T12:00-05:30"), march_first + 17 * hour + hour / 2);
}

TEST(Times, OtherTextIsNoTime) {
  for (const char* wrong :
       {"", "12345", "26-03-01", "2026-02-30", "2026-03-01T25:00", "03/01/2026", "2026-03-01x"}) {
    EXPECT_EQ(parse_time(wrong), std::nullopt) << wrong;
  }
}

TEST(Times, AShownTimeIsReadBackToTheSecond) {
  EXPECT_EQ(show_time(march_first), "2026-03-01T00:00:00Z");
  EXPECT_TRUE(rc::check([] {
    const auto time = *rc::gen::inRange<std::int64_t>(0, 4 * march_first);
    RC_ASSERT(parse_time(show_time(time)) == time - time % 1000);
  }));
}

TEST(Times, Durations) {
  EXPECT_EQ(show_duration(250ms), "250ms");
  EXPECT_EQ(show_duration(4200ms), "4.2s");
  EXPECT_EQ(show_duration(3min + 5s), "3m05s");
  EXPECT_EQ(show_duration(50h + 5min), "50h05m");
}

}  // namespace
}  // namespace outfall
