#include "sink/path_template.h"

#include <gtest/gtest.h>

#include "base/times.h"

namespace outfall {
namespace {

std::string end_of(std::string_view text, const std::string& zone_name, std::string_view time) {
  cctz::time_zone zone;
  EXPECT_TRUE(cctz::load_time_zone(zone_name, &zone));
  const auto end_ms = PathTemplate({}, text, zone).end_ms(parse_time(time).value());
  return end_ms ? show_time(*end_ms) : "never";
}

TEST(PartitionEnd, IsWhenItsFinestTimeEscapeMovesOn) {
  EXPECT_EQ(end_of("dt=%F/ht=%H", "UTC", "2026-03-01T12:00:00Z"), "2026-03-01T13:00:00Z");
  EXPECT_EQ(end_of("%H", "UTC", "2026-03-01T12:59:59.999Z"), "2026-03-01T13:00:00Z");
  EXPECT_EQ(end_of("%Y/{city}/%m", "Asia/Kathmandu", "2026-02-03"), "2026-02-28T18:15:00Z");
  EXPECT_EQ(end_of("%Y", "UTC", "1968-01-01"), "1969-01-01T00:00:00Z");
  EXPECT_EQ(end_of("{topic}", "UTC", "2026-03-01"), "never");
}

TEST(PartitionEnd, FollowsAChangeOfClocks) {
  // A day of 23 hours, then an hour and a minute that each come twice.
  EXPECT_EQ(end_of("%F", "America/New_York", "2026-03-08T05:00:00Z"), "2026-03-09T04:00:00Z");
  EXPECT_EQ(end_of("%F/%H", "America/New_York", "2026-11-01T05:10:00Z"), "2026-11-01T07:00:00Z");
  EXPECT_EQ(end_of("%F/%H%M", "America/New_York", "2026-11-01T05:10:00Z"), "2026-11-01T06:11:00Z");
}

}  // namespace
}  // namespace outfall
