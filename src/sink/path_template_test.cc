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

TEST(PathTemplate, RoundsWithinTheLocalMinuteHourOrDay) {
  const auto text_at = [](int seconds, const std::string& zone_name, std::string_view time) {
    cctz::time_zone zone;
    EXPECT_TRUE(cctz::load_time_zone(zone_name, &zone));
    PathTemplate path({}, "%-d/%-H%M%S%z%%-d", zone);
    path.round = std::chrono::seconds(seconds);
    return path.texts_at(parse_time(time).value()).front();
  };
  EXPECT_EQ(text_at(7, "UTC", "2026-03-01T09:01:13.999Z"), "1/90107+0000%-d");
  EXPECT_EQ(text_at(25 * 60, "Asia/Kathmandu", "2026-03-01T18:14:59Z"), "1/235000+0545%-d");
  // 02:00 is skipped on this day, and 01:00 comes twice on the next.
  EXPECT_EQ(text_at(2 * 3600, "America/New_York", "2026-03-08T07:30:00Z"), "8/30000-0400%-d");
  EXPECT_EQ(text_at(3600, "America/New_York", "2026-11-01T06:30:00Z"), "1/10000-0500%-d");
}

}  // namespace
}  // namespace outfall
