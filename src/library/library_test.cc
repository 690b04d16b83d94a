#include <atomic>
#include <thread>

#include "outfall/outfall.h"
#include "store/testing/fixtures.h"

namespace outfall {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Scale final : public BasicBolt {
 public:
  explicit Scale(std::string unit) : unit_(std::move(unit)) {}
  void declare(Outputs& outputs) const override {
    outputs.fields({"amount", "unit"});
    outputs.stream("zeros", {"name"});
  }
  void prepare(TaskContext& context) override { factor_ = context.config()["factor"].integer(1); }
  void execute(const Tuple& tuple, Emitter& out) override {
    const std::int64_t amount = tuple["amount"].integer();
    amount == 0 ? out.emit_to({"zeros"}, tuple["name"]) : out.emit(amount * factor_, unit_);
  }

 private:
  std::string unit_;
  std::int64_t factor_ = 0;
};

class Silent final : public RichSpout {
 public:
  void declare(Outputs& outputs) const override { outputs.fields({"n"}); }
  void next(SpoutCollector& /*out*/) override {}
};

class CountTicks final : public BasicBolt {
 public:
  explicit CountTicks(std::atomic<int>* ticks) : ticks_(ticks) {}
  void declare(Outputs& outputs) const override { outputs.fields({"value"}); }
  void prepare(TaskContext& context) override {
    word_ = context.config()["a"].text() + context.config()["b"].text();
  }
  void execute(const Tuple& tuple, Emitter& out) override {
    EXPECT_TRUE(tuple.is_tick());
    EXPECT_EQ(tuple[0], 5);
    if (++*ticks_ <= 2) out.emit(word_);
  }

 private:
  std::atomic<int>* ticks_;
  std::string word_;
};

TEST(BoltTest, CollectsEmitsByStreamAndRejects) {
  BoltTest test({"name", "amount"});
  test.topology.config("factor", "1000");
  const auto result = test.send("a", 2).send("b", 0).send("c", "many").send("d", -1).run<Scale>("g");
  EXPECT_THAT(result.emitted.at("default"), ElementsAre(ElementsAre("2000", "g"), ElementsAre("-1000", "g")));
  EXPECT_THAT(result.emitted.at("zeros"), ElementsAre(ElementsAre("b")));
  EXPECT_THAT(result.rejected, ElementsAre(HasSubstr("a field is text, where a whole number was expected")));
}

TEST(LocalCluster, TicksAndConfigurationReachABoltAndWhatItEmitsIsCommitted) {
  const fixtures::Scratch lake(false);
  std::atomic<int> ticks = 0;
  TopologyBuilder topology;
  topology.config("a", "common ").config("b", "overridden").set("commit_every", "10ms");
  topology.spout<Silent>("in");
  topology.bolt<CountTicks>("ticks", &ticks).shuffle("in").set("tick", "5ms").config("b", "own");
  topology
      .bolt(
          "lake", "files",
          {{"url", lake.path}, {"format", "lines"}, {"file_name", "{sequence}.txt"}, {"rotate", "records=2"}})
      .shuffle("ticks");
  LocalCluster cluster(topology);
  while (cluster.progress().files == 0) std::this_thread::sleep_for(Duration(5));
  cluster.stop();
  cluster.wait();
  EXPECT_EQ(read_file(*lake.store, lake / "1.txt"), "common own\ncommon own\n");
}

TEST(LocalCluster, ABadTopologyIsRefusedWithItsCause) {
  const auto start = [](const std::function<void(TopologyBuilder&)>& add) {
    TopologyBuilder topology;
    topology.spout<Silent>("in");
    add(topology);
    const LocalCluster cluster(topology);
  };
  EXPECT_ERROR(start([](auto& t) { t.template bolt<Scale>("x", "g").fields("in", {"m"}); }), usage,
               "has no field 'm'");
  EXPECT_ERROR(start([](auto& t) { t.template bolt<Scale>("x", "g").direct("in"); }), usage,
               "a direct stream");
  EXPECT_ERROR(start([](auto& t) { t.template bolt<Scale>("x", "g"); }), usage, "no input");
  EXPECT_ERROR(start([](auto& t) {
                 t.bolt("x", "files", {{"url", "/x"}, {"codek", "gzip"}}).shuffle("in");
               }),
               usage, "x: codek: unknown option 'codek'; did you mean 'codec'?");
}

}  // namespace
}  // namespace outfall
