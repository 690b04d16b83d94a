#include "outfall/components.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "engine/testing/rig.h"
#include "ledger/status.h"

namespace outfall {
namespace {

using namespace fixtures;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

// What became of each emit of each id.
struct Ids {
  explicit Ids(std::size_t count) : emits(count), acks(count), fails(count) {}
  std::vector<int> emits, acks, fails;
  std::function<void(MessageId)> on_ack = [](MessageId) {};
  std::size_t most_pending = 0;
  std::size_t batch_size = 0;
  int closes = 0;
};

class IdSpout final : public RichSpout {
 public:
  explicit IdSpout(Ids& ids) : ids_(ids) {
    for (MessageId id = 0; id < ids.emits.size(); ++id) waiting_.push_back(id);
  }
  void declare(Outputs& outputs) const override { outputs.fields({"value"}); }
  void next(SpoutCollector& out) override {
    if (waiting_.empty()) return out.finish();
    const MessageId id = waiting_.front();
    waiting_.pop_front();
    ++ids_.emits[id];
    ids_.most_pending = std::max(ids_.most_pending, ++pending_);
    out.emit_with_id(id, id);
    if (ids_.batch_size > 0 && (id + 1) % ids_.batch_size == 0) out.end_batch();
  }
  void ack(MessageId id) override {
    --pending_;
    ++ids_.acks[id];
    ids_.on_ack(id);
  }
  void fail(MessageId id) override {
    --pending_;
    ++ids_.fails[id];
    waiting_.insert(std::ranges::lower_bound(waiting_, id), id);
  }
  void close() override { ++ids_.closes; }

 private:
  Ids& ids_;
  std::deque<MessageId> waiting_;
  std::size_t pending_ = 0;
};

struct Basic final : BasicBolt {
  std::function<void(const Tuple&, Emitter&, TaskContext&)> run;
  TaskContext* context = nullptr;
  explicit Basic(decltype(run) run) : run(std::move(run)) {}
  void declare(Outputs& outputs) const override {
    outputs.fields({"value"});
    outputs.direct_stream("chosen", {"value"});
  }
  void prepare(TaskContext& given) override { context = &given; }
  void execute(const Tuple& tuple, Emitter& out) override { run(tuple, out, *context); }
};

// Hands each tuple to a thread of its own.
class Threaded final : public RichBolt {
 public:
  using Run = std::function<void(const TupleRef&, BoltCollector&)>;
  explicit Threaded(Run run) : run_(std::move(run)) {}
  void declare(Outputs& outputs) const override { outputs.fields({"value"}); }
  void prepare(TaskContext&, BoltCollector& out) override {
    thread_ = std::jthread([this, &out](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (arrived_.wait(lock, stop, [&] { return !tuples_.empty(); })) {
        run_(tuples_.front(), out);
        tuples_.pop_front();
      }
    });
  }
  void execute(const TupleRef& tuple, BoltCollector&) override {
    const std::lock_guard lock(mutex_);
    tuples_.push_back(tuple);
    arrived_.notify_one();
  }
  void cleanup() override { thread_ = {}; }

 private:
  Run run_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<TupleRef> tuples_;
  std::jthread thread_;
};

struct Journal {
  std::mutex mutex;
  std::vector<std::string> lines;
  std::function<void(const Tuple&)> on_tuple = [](const Tuple&) {};
  std::function<void(std::uint64_t)> on_finish = [](std::uint64_t) {};
  void add(const std::string& line) {
    const std::lock_guard lock(mutex);
    lines.push_back(line);
  }
};

// Passes on its tuples when the batch is finished, and counts them across batches.
class Batch final : public BatchBolt, public Stateful {
 public:
  explicit Batch(Journal& journal) : journal_(journal) {}
  void declare(Outputs& outputs) const override { outputs.fields({"value"}); }
  void prepare(TaskContext&, std::uint64_t batch) override { id_ = batch; }
  void execute(const Tuple& tuple, Emitter&) override {
    journal_.on_tuple(tuple);
    held_.push_back(tuple[0].integer());
  }
  void finish_batch(Emitter& out) override {
    for (const std::int64_t value : held_) out.emit(value);
    journal_.on_finish(id_);
    total_ += held_.size();
    journal_.add(std::to_string(id_) + ": " + std::to_string(held_.size()) + " of " + std::to_string(total_));
  }
  void dropped() override { journal_.add(std::to_string(id_) + " dropped"); }
  std::string save() override { return std::to_string(total_); }
  void restore(std::string_view state) override { total_ = std::stoul(std::string(state)); }

 private:
  Journal& journal_;
  std::uint64_t id_ = 0;
  std::vector<std::int64_t> held_;
  std::size_t total_ = 0;
};

template <class T, class Argument>
auto own(Argument argument) {
  return adapt([argument] { return std::make_unique<T>(argument); });
}

std::vector<std::string> numbers(std::size_t count, std::size_t copies = 1,
                                 const std::set<std::size_t>& without = {}) {
  std::vector<std::string> texts;
  for (std::size_t n = 0; n < count; ++n)
    texts.insert(texts.end(), without.contains(n) ? 0 : copies, std::to_string(n));
  std::ranges::sort(texts);
  return texts;
}

void expect_one_verdict_each(const Ids& ids) {
  for (std::size_t id = 0; id < ids.emits.size(); ++id) {
    ASSERT_EQ(ids.acks[id], 1) << id;
    ASSERT_EQ(ids.fails[id], ids.emits[id] - 1) << id;
  }
  EXPECT_EQ(ids.closes, 1);
}

// Bolts of every kind emit and then fail, stay silent until they time out, or bring the whole batch down.
TEST(ComponentsProperty, EachIdIsAckedOnceAndItsOutputLandsOnce) {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](std::size_t count) { return static_cast<int>(random() % count); };
    Rig rig;
    rig.topology.commit_every = Duration(1 + pick(20));
    rig.topology.retries = 100;
    rig.topology.message_timeout = 100ms;
    Ids ids(300);
    rig.topology.spouts = {
        {.name = "in", .source = own<IdSpout>(std::ref(ids)), .max_pending = pick(2) == 0 ? 60U : 1000U}};

    std::atomic<unsigned> calls = 0;
    const unsigned outage_at = pick(600);
    const auto fails = [&] { return ++calls % 41 == 0; };
    const auto basic = [&](const Tuple& tuple, Emitter& out, TaskContext&) {
      out.emit(tuple[0]);
      const unsigned call = ++calls;
      if (call == outage_at) throw Error(Error::Kind::unavailable, "injected");
      if (call % 41 == 0) throw Failure("injected");
    };
    const auto threaded = [&](const TupleRef& tuple, BoltCollector& out) {
      out.emit_anchored(tuple, tuple[0]);
      if (++calls == 101) return;
      fails() ? out.fail(tuple) : out.ack(tuple);
    };
    Journal journal;
    std::atomic<bool> dropped = false;
    journal.on_finish = [&](std::uint64_t) {
      if (!dropped.exchange(true)) throw Failure("injected");
    };

    std::vector<std::pair<std::string, std::size_t>> copies{{"in", 1}};
    for (int i = 0, bolts = 1 + pick(4); i <= bolts; ++i) {
      BoltSpec bolt{.name = i == bolts ? "lake" : "b" + std::to_string(i), .parallelism = 1 + pick(3)};
      std::size_t total = 0;
      for (const int from : std::set{static_cast<int>(copies.size()) - 1, pick(copies.size())}) {
        constexpr std::array groupings{Grouping::shuffle, Grouping::fields,           Grouping::global,
                                       Grouping::all,     Grouping::local_or_shuffle, Grouping::partial_key,
                                       Grouping::custom};
        Input& input =
            bolt.inputs.emplace_back(Input{.from = copies[from].first, .grouping = groupings.at(pick(7))});
        if (input.grouping == Grouping::fields || input.grouping == Grouping::partial_key)
          input.fields = {"value"};
        if (input.grouping == Grouping::custom)
          input.custom = [](const Tuple&, int tasks, auto& chosen) { chosen = {0, tasks - 1}; };
        total += copies[from].second * (input.grouping == Grouping::all ? *bolt.parallelism
                                        : input.custom                  ? 2
                                                                        : 1);
      }
      const int kind = pick(3);
      bolt.op = i == bolts  ? rig.sink("lake", {{"format", "lines"}})
                : kind == 0 ? own<Basic>(basic)
                : kind == 1 ? own<Threaded>(threaded)
                            : own<Batch>(std::ref(journal));
      copies.emplace_back(bolt.name, total);
      rig.topology.bolts.push_back(bolt);
    }
    EXPECT_EQ(rig.run().rejected, 0);
    expect_one_verdict_each(ids);
    ASSERT_TRUE(rig.lines("lake") == numbers(300, copies.back().second));
  }
}

class ComponentsTest : public testing::Test, protected Rig {
 protected:
  ComponentsTest() { topology.spouts = {{"in", own<IdSpout>(std::ref(ids_))}}; }
  void through(std::shared_ptr<Operator> op) {
    topology.bolts = {{"bolt", std::move(op), {{"in"}}},
                      {"lake", sink("lake", {{"format", "lines"}}), {{"bolt"}}}};
  }
  static void pass(const Tuple& tuple, Emitter& out, TaskContext& /*context*/) { out.emit(tuple[0]); }

  Ids ids_{20};
  Journal journal_;
};

TEST_F(ComponentsTest, AnAckComesOnlyOnceItsOutputIsCommittedAndALowLimitNeverStalls) {
  through(own<Basic>(pass));
  topology.spouts[0].max_pending = 1;
  ids_.on_ack = [&](MessageId id) {
    EXPECT_EQ(read_status(open_store(topology.state)).state.records, id + 1);
  };
  run();
  expect_one_verdict_each(ids_);
  EXPECT_EQ(ids_.most_pending, 1);
  EXPECT_EQ(ids_.fails, std::vector<int>(20));
}

TEST_F(ComponentsTest, ATupleThatKeepsFailingIsRejectedWithoutItsEmits) {
  int tries = 0;
  through(own<Basic>([&](const Tuple& tuple, Emitter& out, TaskContext&) {
    for (int i = 0; i < (tuple[0] == 7 ? 5000 : 1); ++i) out.emit(tuple[0]);
    if (tuple[0] == 7 && ++tries > 0) throw ReportedFailure("seven");
  }));
  run();
  EXPECT_EQ(tries, 4);
  EXPECT_EQ(lines("lake"), numbers(20, 1, {7}));
  EXPECT_THAT(lines("state/rejected"),
              ElementsAre(R"({"component":"bolt","input":"in","reason":"seven","stream":"default",)"
                          R"("whole":false,"tuple":{"value":7}})"));
  EXPECT_EQ(read_status(open_store(topology.state)).last_error->message, "'bolt': seven");
  expect_one_verdict_each(ids_);
}

TEST_F(ComponentsTest, SilenceIsFailureAndALateAckIsIgnored) {
  topology.message_timeout = 200ms;
  topology.retries = 1;
  std::optional<TupleRef> first_try;
  through(own<Threaded>([&](const TupleRef& tuple, BoltCollector& out) {
    out.emit_anchored(tuple, tuple[0]);
    if (tuple[0] != 3) return out.ack(tuple);
    if (first_try) return out.ack(*std::exchange(first_try, {}));
    first_try = tuple;
  }));
  run();
  EXPECT_EQ(lines("lake"), numbers(20, 1, {3}));
  EXPECT_THAT(lines("state/rejected"), ElementsAre(HasSubstr("no verdict within 200ms")));
}

TEST_F(ComponentsTest, TuplesThatShareAnEmitAreRetriedTogether) {
  std::vector<TupleRef> pair;
  bool failed = false;
  through(own<Threaded>([&](const TupleRef& tuple, BoltCollector& out) {
    pair.push_back(tuple);
    if (pair.size() < 2) return;
    for (const TupleRef& member : pair) out.send_anchored(pair, {}, {&member[0], 1});
    out.ack(pair[0]);
    std::exchange(failed, true) ? out.ack(pair[1]) : out.fail(pair[1]);
    pair.clear();
  }));
  EXPECT_EQ(run().rejected, 0);
  EXPECT_EQ(lines("lake"), numbers(20));
}

class Hoard final : public RichBolt {
 public:
  explicit Hoard(std::atomic<std::size_t>& released) : released_(released) {}
  void declare(Outputs& outputs) const override { outputs.fields({"value"}); }
  void execute(const TupleRef& tuple, BoltCollector&) override { held_.push_back(tuple); }
  void flush(BoltCollector& out) override {
    for (const TupleRef& tuple : std::exchange(held_, {})) {
      out.emit_anchored(tuple, tuple[0]);
      out.ack(tuple);
      ++released_;
    }
  }

 private:
  std::atomic<std::size_t>& released_;
  std::vector<TupleRef> held_;
};

TEST_F(ComponentsTest, ABoltThatHoardsIsFlushedBeforeItsTuplesPileUpOrTimeOut) {
  const auto source = std::make_shared<ListSource>(std::vector(1, numbered("", 10'500)));
  std::atomic<std::size_t> released = 0;
  source->ends = false;
  source->before_next = [&](SpoutContext&) { source->ends = released == 10'500; };
  topology.spouts = {{"in", source}};
  topology.message_timeout = 4s;
  topology.retries = 0;
  through(own<Hoard>(std::ref(released)));
  EXPECT_EQ(run().rejected, 0);
  EXPECT_EQ(lines("lake"), numbers(10'500));
}

TEST_F(ComponentsTest, BatchesFinishInOrderAndAFailedOneIsReplayedWithItsIdAndState) {
  ids_.batch_size = 10;
  bool failed = false;
  journal_.on_finish = [&](std::uint64_t batch) {
    if (batch == 2 && !std::exchange(failed, true)) throw Failure("not now");
  };
  through(own<Batch>(std::ref(journal_)));
  run();
  EXPECT_THAT(journal_.lines, ElementsAre("1: 10 of 10", "2 dropped", "2: 10 of 20", "3: 0 of 20"));
  EXPECT_EQ(lines("lake"), numbers(20));
  expect_one_verdict_each(ids_);

  ids_.batch_size = 0;
  run();
  EXPECT_EQ(journal_.lines.back(), "4: 20 of 40");
  topology.bolts[0].parallelism = 2;
  EXPECT_ERROR(run(), failed, "saved its state with parallelism 1");
}

TEST_F(ComponentsTest, ATupleThatKeepsFailingItsBatchIsRejected) {
  journal_.on_tuple = [](const Tuple& tuple) {
    if (tuple[0] == 5) throw Failure("five");
  };
  through(own<Batch>(std::ref(journal_)));
  run();
  EXPECT_THAT(journal_.lines, ElementsAre("1 dropped", "1 dropped", "1 dropped", "1: 19 of 19"));
  EXPECT_THAT(lines("state/rejected"), SizeIs(1));
}

TEST_F(ComponentsTest, ABatchThatTimesOutIsDroppedAndReplayed) {
  topology.message_timeout = 200ms;
  topology.retries = 0;
  bool slept = false;
  journal_.on_tuple = [&](const Tuple&) {
    if (!std::exchange(slept, true)) std::this_thread::sleep_for(1500ms);
  };
  through(own<Batch>(std::ref(journal_)));
  // With two tasks it is not run by the spout's thread, which is free to end the batch.
  topology.bolts[0].parallelism = 2;
  topology.bolts[0].inputs[0].grouping = Grouping::global;
  run();
  EXPECT_THAT(journal_.lines, testing::Contains("1 dropped"));
  EXPECT_EQ(lines("lake"), numbers(20));
}

TEST_F(ComponentsTest, ADirectStreamReachesTheTaskThatItNames) {
  through(own<Basic>([](const Tuple& tuple, Emitter& out, TaskContext& context) {
    if (tuple[0].integer() % 3 == context.info().index) out.emit(tuple[0]);
  }));
  topology.bolts[0].parallelism = 3;
  topology.bolts[0].inputs = {{"chooser", "chosen", Grouping::direct}};
  const auto choose = [](const Tuple& tuple, Emitter& out, TaskContext&) {
    out.emit_to({"chosen", static_cast<int>(tuple[0].integer() % 3)}, tuple[0]);
  };
  topology.bolts.push_back({"chooser", own<Basic>(choose), {{"in"}}});
  run();
  EXPECT_EQ(lines("lake"), numbers(20));
  topology.bolts[0].parallelism = 2;
  EXPECT_ERROR(run(), failed, "to task 2, but its reader has 2 tasks");
}

TEST_F(ComponentsTest, AWrongEmitOrFieldNamesItsComponent) {
  through(own<Basic>([](const Tuple&, Emitter& out, TaskContext&) { out.emit(1, 2); }));
  EXPECT_ERROR(run(), failed, "'bolt' failed: it emits 2 values on stream 'default', which has 1 fields");
  through(own<Threaded>([](const TupleRef&, BoltCollector& out) { out.emit_to({"errors"}, 1); }));
  EXPECT_ERROR(run(), failed, "'bolt' failed: it emits on stream 'errors'");
  through(own<Basic>([](const Tuple& tuple, Emitter& out, TaskContext&) { out.emit(tuple["valeu"]); }));
  EXPECT_ERROR(run(), failed, "'bolt' failed: its input has no field 'valeu'; did you mean 'value'?");
  EXPECT_EQ(ids_.acks, std::vector<int>(20));
  EXPECT_EQ(ids_.fails, ids_.emits);
}

// Each waits for all the others, so this ends only if none of them keeps a core to itself.
TEST_F(ComponentsTest, SlowBoltsDoNotHoldUpTheOthers) {
  std::atomic<int> arrived = 0;
  through(own<Basic>([&](const Tuple& tuple, Emitter& out, TaskContext&) {
    for (++arrived; arrived < 20;) std::this_thread::sleep_for(20ms);
    out.emit(tuple[0]);
  }));
  topology.bolts[0].parallelism = 20;
  run();
  EXPECT_EQ(lines("lake"), numbers(20));
}

}  // namespace
}  // namespace outfall
