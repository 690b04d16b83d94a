#include "engine/watermark.h"

#include <gtest/gtest.h>

namespace outfall {
namespace {

constexpr WatermarkRule rule{.now_ms = 1000, .idle = Duration(100), .idle_if_unknown = Duration(300)};
constexpr SplitBacklog caught_up;
constexpr SplitBacklog behind{.waiting = true};

TEST(Watermark, IsTheTimeOfTheSlowestBusySplit) {
  EXPECT_EQ(watermark({{"a", {50, 990}}, {"b", {70, 990}}}, {{"a", caught_up}, {"b", behind}}, rule), 50);
}

TEST(Watermark, AnIdleSplitHoldsNothingBack) {
  EXPECT_EQ(
      watermark({{"a", {50, 900}}, {"b", {70, 990}}}, {{"a", caught_up}, {"never used", caught_up}}, rule),
      70);
  EXPECT_EQ(watermark({{"a", {50, 900}}}, {{"a", caught_up}}, rule), rule.now_ms);
}

TEST(Watermark, ASilentSplitWithABacklogIsNotIdle) {
  EXPECT_EQ(watermark({{"a", {50, 100}}}, {{"a", behind}}, rule), 50);
  EXPECT_EQ(watermark({{"a", {50, 990}}}, {{"never read", behind}}, rule), INT64_MIN);
}

TEST(Watermark, ASplitWhoseBacklogIsUnknownGetsTimeForACommit) {
  EXPECT_EQ(watermark({{"a", {50, 800}}}, {}, rule), 50);
  EXPECT_EQ(watermark({{"a", {50, 700}}}, {}, rule), rule.now_ms);
}

TEST(Watermark, ASplitThatPassesTheSinkByCountsByItsSourceTimeUnlessThatIsInTheFuture) {
  EXPECT_EQ(watermark({{"a", {50, 100}}}, {{"a", {true, 950}}}, rule), 950);
  EXPECT_EQ(watermark({{"a", {50, 100}}}, {{"a", {true, 5000}}}, rule), 50);
}

}  // namespace
}  // namespace outfall
