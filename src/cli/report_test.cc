#include "cli/report.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace outfall::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Report, StaysShortAndShowsTheSplitsFurthestBehind) {
  Report report;
  auto& splits = report.spouts["files"].splits;
  for (int n = 0; n < 100'000; ++n) splits["/logs/" + std::to_string(n)] = {Position{n}, Lag()};
  splits["/logs/77777"].lag = Lag{1200, 5000};
  const std::string text = report_text(report);
  EXPECT_LT(std::ranges::count(text, '\n'), 30);
  EXPECT_THAT(text, HasSubstr("77,777  1,200 records, 5.0s\n"));
  EXPECT_THAT(text, HasSubstr("and 99,984 more"));
}

TEST(Report, LagIsUnknownIfAnySourceCouldNotBeAsked) {
  SpoutReport spout{.splits = {{"a", {{}, Lag{1, 9000}}}, {"b", {{}, Lag{2, 3000}}}, {"c", {}}}};
  EXPECT_EQ(spout.lag()->records, 3);
  EXPECT_EQ(spout.lag()->time_ms, 9000);
  spout.lag_error = "no broker";
  EXPECT_FALSE(spout.lag());
  EXPECT_THAT(report_text({.spouts = {{"kafka", spout}}}), HasSubstr("unknown: no broker"));
}

TEST(Report, ShowsWhoHoldsWhichSplitAmongThoseOfTheLedger) {
  Report report;
  report.status.state.positions = {{"in", {{"a", {1}}, {"c", {3}}}}, {"log", {{"binlog", {9}}}}};
  report.status.workers = {{"r1", {"one", 11}, 0, true, {{{"in", {"b", "c"}}}}},
                           {"r2", {"two", 22}, 0, true, {{{"log", {""}}}}},
                           {"r3", {"dead", 33}, 0, false, {{{"in", {"a"}}}}}};
  report.add_ledger();
  report.spouts["in"].splits["c"].lag = Lag{5, 2000};
  EXPECT_THAT(report_text(report),
              AllOf(HasSubstr("holds 2 splits; lag 5 records, 2.0s\n"),
                    HasSubstr("  a                    1\n"
                              "  b          not started                   one pid 11\n"
                              "  c                    3  5 records, 2.0s  one pid 11\n")));
  EXPECT_THAT(report_json(report),
              HasSubstr(R"({"name":"binlog","position":9,"time":null,"lag":null,"holder":"r2"})"));
}

TEST(Report, NamesCannotSteerTheTerminalOrBreakTheJson) {
  Report report;
  report.spouts["files"].splits["a\033[2J\n\xFF"].position = Position();
  EXPECT_THAT(report_text(report), AllOf(HasSubstr("a\\x1b[2J\\n"), Not(HasSubstr("\033"))));
  EXPECT_THAT(report_json(report), HasSubstr("\"a\\u001b[2J\\n\uFFFD\""));
}

}  // namespace
}  // namespace outfall::cli
