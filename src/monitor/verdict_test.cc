#include "monitor/verdict.h"

#include <gmock/gmock.h>

#include "monitor/health.h"

namespace outfall::monitor {
namespace {

using namespace std::chrono_literals;
using Kind = Component::Kind;
using testing::HasSubstr;
using testing::Optional;
using testing::StartsWith;

// A spout, a bolt and a file sink, which have nothing to do.
class Judging : public testing::Test {
 protected:
  void report_lag(std::int64_t unread_before, std::int64_t unread, Duration age) {
    spout.lag = {.total = Lag{unread + 500, age.count()},
                 .history = {{0, unread_before + 500, unread_before}, {10'000, unread + 500, unread}}};
  }

  Snapshot snapshot{.cores = 2,
                    .commit_every = 5min,
                    .stall_after = 30s,
                    .now = Clock::now(),
                    .components = {{"in", Kind::spout, "kafka://broker/logs"},
                                   {"step", Kind::bolt},
                                   {"lake", Kind::file_sink, "hdfs://namenode/logs"}}};
  Component& spout = snapshot.components[0];
  Component& bolt = snapshot.components[1];
  Component& sink = snapshot.components[2];
};

TEST_F(Judging, WaitingForASilentSourceIsNoBottleneck) {
  spout.usage.threads[Doing::waiting] = 1;
  EXPECT_THAT(judge(snapshot).text, StartsWith("Idle"));
}

TEST_F(Judging, LagThatOnlyWaitsForACommitIsNoBacklog) {
  spout.usage.rate = 1000;
  report_lag(100'000, 200'000, 4min);  // Another worker has read them.
  EXPECT_EQ(judge(snapshot).text, "Keeping up with 1,000 records/s.");
}

TEST_F(Judging, ASlowSourceIsNamedOnceThereIsABacklog) {
  spout.usage.rate = 1000;
  spout.usage.threads[Doing::waiting] = 0.9;
  report_lag(100'000, 200'000, 1h);
  EXPECT_EQ(
      judge(snapshot).text,
      "Lag is growing by 10,000 records/s: 'in' spends 90% of its time waiting for kafka://broker/logs.");
  report_lag(300'000, 200'000, 1h);
  EXPECT_THAT(judge(snapshot).text, StartsWith("Catching up by 10,000 records/s"));
}

TEST_F(Judging, InAChainTheLargestShareOfTheThreadIsTheBottleneck) {
  spout.usage.threads[Doing::parsing] = 0.3;
  spout.usage.threads[Doing::held_up] = 0.7;
  bolt.usage.threads[Doing::working] = 0.5;
  bolt.usage.threads[Doing::held_up] = 0.2;
  sink.usage.threads[Doing::working] = 0.2;
  EXPECT_EQ(judge(snapshot).text, "At its limit: 'step' spends 50% of its time on its tuples.");
}

TEST_F(Judging, ManyTasksOnFewCoresAreBusyWhenTheCoresAre) {
  spout.usage.threads[Doing::held_up] = 1;
  bolt.tasks = 300;
  bolt.usage.threads[Doing::working] = 1.9;
  sink.usage.threads[Doing::working] = 0.1;
  EXPECT_THAT(judge(snapshot).text, HasSubstr("'step' spends 95%"));
}

TEST_F(Judging, ASinkWaitsForTheBusierOfItsThreads) {
  spout.usage.threads[Doing::parsing] = 0.7;
  spout.usage.threads[Doing::held_up] = 0.3;
  sink.usage.threads[Doing::waiting] = 0.3;
  sink.usage.threads[Doing::compressing] = 1.9;
  sink.usage.threads[Doing::writing] = 3;
  EXPECT_THAT(judge(snapshot).text, HasSubstr("waiting for compression"));
  sink.usage.threads[Doing::compressing] = 0.4;
  EXPECT_THAT(judge(snapshot).text, HasSubstr("waiting for writes to hdfs://namenode/logs"));
}

TEST_F(Judging, AnOutageIsAStallOnlyWhileItLasts) {
  const Clock::time_point now = snapshot.now;
  snapshot.vitals.outage = {now - 20s, now - 1s, 3s, 9, "no route"};
  EXPECT_EQ(find_stall(snapshot), std::nullopt);
  EXPECT_THAT(judge(snapshot).text, StartsWith("Waiting"));
  snapshot.vitals.outage.first = now - 60s;
  EXPECT_THAT(find_stall(snapshot), Optional(HasSubstr("no route")));
  snapshot.vitals.outage.last = now - 10s;
  EXPECT_EQ(find_stall(snapshot), std::nullopt);
}

TEST_F(Judging, ASourceThatDeliversIsNotOutOfReach) {
  spout.lag.unreachable_since = snapshot.now - 1min;
  EXPECT_THAT(find_stall(snapshot), Optional(HasSubstr("'in' has been out of reach")));
  spout.usage.rate = 5;
  EXPECT_EQ(find_stall(snapshot), std::nullopt);
}

}  // namespace
}  // namespace outfall::monitor
