#include <atomic>
#include <mutex>
#include <random>
#include <set>

#include "engine/testing/rig.h"
#include "ledger/status.h"

namespace outfall {
namespace {

using namespace fixtures;
using testing::HasSubstr;
using testing::IsEmpty;

class EngineTest : public testing::Test, protected Rig {
 protected:
  EngineTest() { topology.spouts = {{"in", source_}}; }
  void land_through(Relay::Inspect inspect, std::optional<int> parallelism = {}, Input input = {"in"}) {
    topology.bolts = {{"relay", std::make_shared<Relay>(std::move(inspect)), {std::move(input)}, parallelism},
                      {"lake", sink("lake"), {{"relay"}}, 1}};
  }
  LedgerStatus status() { return read_status(open_store(topology.state)); }

  std::shared_ptr<ListSource> source_ =
      std::make_shared<ListSource>(std::vector{numbered("a", 3000), numbered("b", 2000)});
};

// Any graph, with any groupings, tiny queues, frequent commits and failures that force replays.
TEST(EngineProperty, EverySinkGetsEachRecordOncePerPath) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](int count) { return static_cast<int>(random() % count); };
    Rig rig;
    rig.topology.memory = 256 << 10;
    rig.topology.commit_every = Duration(1 + pick(5));
    const auto source =
        std::make_shared<ListSource>(std::vector{numbered("a", 700), numbered("b", 400), numbered("c", 9)});
    source->records_per_call = 1 + pick(40);
    rig.topology.spouts = {{"in", source, 1 + pick(3)}};

    std::atomic<int> seen = 0;
    const std::set<int> failing_at{pick(3000), pick(3000)};
    const auto fail_sometimes = [&](const Tuple&, BoltContext&) {
      if (failing_at.contains(++seen)) throw Error(Error::Kind::unavailable, "injected");
    };
    std::vector<std::pair<std::string, std::size_t>> copies{{"in", 1}};
    std::map<std::string, std::size_t> expected;
    const int relays = pick(4);
    for (int i = 0; i < relays + 2; ++i) {
      BoltSpec bolt{.name = "b" + std::to_string(i), .parallelism = 1 + pick(3)};
      std::size_t total = 0;
      for (const int from :
           std::set{pick(static_cast<int>(copies.size())), pick(static_cast<int>(copies.size()))}) {
        Input& input =
            bolt.inputs.emplace_back(Input{.from = copies[from].first, .grouping = Grouping(pick(4))});
        if (input.grouping == Grouping::fields) input.fields = {"key"};
        total += copies[from].second * (input.grouping == Grouping::all ? *bolt.parallelism : 1);
      }
      if (i < relays) {
        bolt.op = std::make_shared<Relay>(fail_sometimes);
        copies.emplace_back(bolt.name, total);
      } else {
        bolt.op = rig.sink(bolt.name, {{"rotate", pick(2) == 0 ? "never" : "records=900"},
                                       {"sync", pick(2) == 0 ? "off" : "records=300"}});
        expected[bolt.name] = total;
      }
      rig.topology.bolts.push_back(bolt);
    }
    EXPECT_EQ(rig.run().records, 1109);
    for (const auto& [directory, count] : expected)
      ASSERT_TRUE(rig.lines(directory) == values_of(*source, count));
  }
}

TEST_F(EngineTest, AFieldsGroupingSendsEachKeyToOneOfManyTasks) {
  std::mutex mutex;
  std::map<std::string, std::set<int>> tasks_by_key;
  land_through(
      [&](const Tuple& tuple, BoltContext& context) {
        const std::lock_guard lock(mutex);
        tasks_by_key[std::string(tuple[1].text())].insert(context.info().index);
      },
      350, {.from = "in", .grouping = Grouping::fields, .fields = {"key"}});
  run();
  EXPECT_EQ(lines("lake"), values_of(*source_));
  std::set<int> used;
  for (const auto& [key, tasks] : tasks_by_key) {
    EXPECT_EQ(tasks.size(), 1) << key;
    used.insert(*tasks.begin());
  }
  EXPECT_GT(used.size(), 3);
}

TEST_F(EngineTest, ASpoutIsToldOnlyWhatIsPublished) {
  land_through([](const Tuple&, BoltContext&) {});
  topology.commit_every = Duration(1);
  topology.bolts[1].op = sink("lake", {{"rotate", "every=1ms"}});
  std::map<std::string, std::int64_t> told;
  source_->on_committed = [&](const Positions& positions) {
    for (const auto& [split, position] : positions) told[split] = position.offset;
    EXPECT_GE(static_cast<std::int64_t>(lines("lake").size()), told["0"] + told["1"]);
  };
  run();
  EXPECT_EQ(told["0"] + told["1"], 5000);
}

TEST_F(EngineTest, AnExceptionNamesItsComponentAndLosesNothing) {
  land_through([](const Tuple& tuple, BoltContext&) {
    if (tuple[0].text() == "b1500") throw std::out_of_range("no such thing");
  });
  EXPECT_ERROR(run(), failed, "'relay' failed: no such thing");
  EXPECT_THAT(status().last_error->message, HasSubstr("no such thing"));
  EXPECT_THAT(status().workers, IsEmpty());
  land_through([](const Tuple&, BoltContext&) {});
  run();
  EXPECT_EQ(lines("lake"), values_of(*source_));
}

TEST_F(EngineTest, ARejectIsKeptOnceThroughAReplay) {
  bool failed = false;
  land_through([&](const Tuple& tuple, BoltContext& context) {
    if (tuple[0].text() == "a7") context.reject(tuple, "unlucky");
    if (tuple[0].text() == "a2000" && !std::exchange(failed, true))
      throw Error(Error::Kind::unavailable, "injected");
  });
  EXPECT_EQ(run().rejected, 1);
  EXPECT_THAT(lines("state/rejected"),
              testing::ElementsAre(R"({"component":"relay","position":7,"reason":"unlucky","source":"in",)"
                                   R"("split":"0","time_ms":0,"value":"a7","whole":true,)"
                                   R"("fields":{"key":"k0"}})"));
}

TEST_F(EngineTest, TooManyRejectsStopTheRunUncommitted) {
  land_through([](const Tuple& tuple, BoltContext& context) { context.reject(tuple, "all wrong"); });
  EXPECT_ERROR(run(), failed, "5,000 of a batch's 5,000 records were rejected");
  EXPECT_EQ(status().state.records, 0);
  EXPECT_THAT(lines("lake"), IsEmpty());
  EXPECT_THAT(lines("state/rejected"), IsEmpty());
}

TEST_F(EngineTest, AHaltCommitsWhatWasReadFirst) {
  land_through([](const Tuple&, BoltContext&) {});
  source_->ends = false;
  source_->records_per_call = 5000;
  source_->before_next = [](SpoutContext& context) { context.halt("cannot go on"); };
  EXPECT_ERROR(run(), failed, "cannot go on");
  EXPECT_EQ(lines("lake"), values_of(*source_));
}

TEST_F(EngineTest, ALostStateOrARenamedSpoutStopsTheStartUnlessFresh) {
  topology.bolts = {{"lake", sink("lake"), {{"in"}}}};
  run();
  topology.spouts[0].name = topology.bolts[0].inputs[0].from = "renamed";
  EXPECT_ERROR(run(), usage, "whose spout 'in' is gone");
  scratch.store->remove(topology.state);
  EXPECT_ERROR(run(), usage, "--fresh");
  scratch.store->remove(scratch / "lake/.outfall-staging");
  EXPECT_ERROR(run(), usage, ".txt comes from another Outfall ledger");
  EXPECT_FALSE(scratch.store->stat(topology.state));
  run({.fresh = true});
  EXPECT_EQ(lines("lake"), values_of(*source_, 2));
}

TEST_F(EngineTest, ABadGraphIsRefusedWithItsCause) {
  const auto relay = std::make_shared<Relay>();
  const auto build = [&](std::vector<BoltSpec> bolts) {
    topology.bolts = std::move(bolts);
    const Engine engine(topology, registry, {});
  };
  EXPECT_ERROR(build({{"x", relay, {{"inn"}}}}), usage, "unknown input 'inn'; did you mean 'in'?");
  EXPECT_ERROR(build({{"x", relay, {{"in", "errors"}}}}), usage, "no stream 'errors'");
  EXPECT_ERROR(build({{"x", relay, {{"in", "default", Grouping::fields, {"kye"}}}}}), usage,
               "did you mean 'key'?");
  EXPECT_ERROR(build({{"x", relay, {{"in"}, {"y"}}}, {"y", relay, {{"x"}}}}), usage, "cycle");
  EXPECT_ERROR(build({{"x", relay, {{"in"}, {"in"}}}}), usage, "reads 'in' twice");
  EXPECT_ERROR(build({{"in", relay, {{"in"}}}}), usage, "two components are named 'in'");
  EXPECT_ERROR(build({{"x", sink("x"), {{"in"}}}, {"y", relay, {{"x"}}}}), usage, "emits nothing");
  EXPECT_ERROR(build({}), usage, "no bolt reads spout 'in'");
}

}  // namespace
}  // namespace outfall
