#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>
#include <random>
#include <thread>

#include "base/checksum.h"
#include "engine/journal/journal_file.h"
#include "engine/testing/rig.h"
#include "ledger/status.h"
#include "outfall/target.h"

namespace outfall {
namespace {

using namespace fixtures;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// Keeps rows in the order applied, and refuses those that end in 77. It locks nothing, as Kafka does not.
struct Database {
  std::mutex mutex;
  std::vector<std::string> rows;
  Marker marker;
  // Called before and after each commit takes effect. It may throw.
  std::function<void(bool committed)> fault = [](bool) {};
};

class DatabaseTransaction final : public Transaction {
 public:
  explicit DatabaseTransaction(Database& database) : database_(database) {
    const std::lock_guard lock(database_.mutex);
    seen_ = database_.marker;
  }

  [[nodiscard]] Marker marker() const override { return seen_; }

  void apply(JournalBatch& batch) override {
    batch.refuse((*batch.next())[0], "a first try, which does not count");
    batch.rewind();
    while (const auto block = batch.next()) {
      for (std::size_t row = 0; row < block->size(); ++row) {
        const std::string_view value = (*block)[row]["value"].text();
        value.ends_with("77") ? batch.refuse((*block)[row], "unlucky") : void(rows_.emplace_back(value));
      }
    }
  }

  void commit(const Marker& marker) override {
    const std::lock_guard lock(database_.mutex);
    database_.fault(false);
    if (database_.marker != seen_) throw Error(Error::Kind::superseded, "fenced");
    database_.rows.insert(database_.rows.end(), rows_.begin(), rows_.end());
    database_.marker = marker;
    database_.fault(true);
  }

 private:
  Database& database_;
  Marker seen_;
  std::vector<std::string> rows_;
};

class DatabaseSink final : public Operator, Target {
 public:
  explicit DatabaseSink(Database& database) : database_(database) {}

  [[nodiscard]] std::vector<Stream> streams(std::span<const Stream* const> inputs,
                                            const Reads& wanted) const override {
    return relay_.streams(inputs, wanted);
  }
  [[nodiscard]] std::unique_ptr<BlockBolt> make_task(BoltContext& context) override {
    return relay_.make_task(context);
  }
  [[nodiscard]] Target* target() override { return this; }
  void check() override {}
  [[nodiscard]] std::unique_ptr<Transaction> begin(const MarkerOwner& /*owner*/) override {
    return std::make_unique<DatabaseTransaction>(database_);
  }

 private:
  Database& database_;
  Relay relay_;
};

struct Job : Rig {
  Job() {
    topology.commit_every = Duration(1);
    topology.spouts = {{"in", source}};
    topology.bolts = {{"db", std::make_shared<DatabaseSink>(database), {{"in"}}, 50}};
  }

  void expect_each_once_and_in_order() {
    std::vector<std::string> expected;
    for (const Record& record : source->splits[0]) {
      if (!record.value.value().ends_with("77")) expected.push_back(record.value.value());
    }
    EXPECT_EQ(database.rows, expected);
    const std::size_t refused = source->splits[0].size() - expected.size();
    EXPECT_THAT(lines("state/rejected"), AllOf(SizeIs(refused), Each(HasSubstr("unlucky"))));
    EXPECT_EQ(read_status(open_store(topology.state)).state.rejected, refused);
    EXPECT_THAT(files("state/journal"), IsEmpty());
  }

  void leave_a_batch_waiting() {
    database.fault = [](bool) { throw Error(Error::Kind::failed, "denied"); };
    EXPECT_ERROR(run(), failed, "denied");
    database.fault = [](bool) {};
  }

  Database database;
  std::shared_ptr<ListSource> source = std::make_shared<ListSource>(std::vector(1, numbered("a", 1000)));
};

TEST(Journal, AppliesEachRowOnceAndKeepsARefusedOneWithItsSource) {
  Job job;
  const Progress progress = job.run();
  job.expect_each_once_and_in_order();
  EXPECT_EQ(progress.rejected, 10);
  EXPECT_EQ(progress.files, 0);
  EXPECT_THAT(
      job.lines("state/rejected")[0],
      AllOf(HasSubstr(R"("position":177)"), HasSubstr(R"("split":"0")"), HasSubstr(R"("value":"a177")")));
}

// Three workers read the same split, while commits fail in every way, before and after they take effect.
TEST(Journal, StaysExactAndInOrderWhateverFails) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    Job job;
    job.source->records_per_call = 20;
    job.source->before_next = [](SpoutContext&) { std::this_thread::sleep_for(Duration(2)); };
    job.database.fault = [random = std::mt19937(seed)](bool) mutable {
      constexpr std::array kinds{Error::Kind::superseded, Error::Kind::unavailable, Error::Kind::failed};
      if (const std::size_t pick = random() % 12; pick < kinds.size()) throw Error(kinds[pick], "injected");
    };
    std::vector<std::jthread> workers;
    workers.reserve(3);
    for (int i = 0; i < 3; ++i) {
      workers.emplace_back([&job] {
        for (bool done = false; !done;) try {
            job.run();
            done = true;
          } catch (const Error& error) {
            ASSERT_STREQ(error.what(), "injected");
          }
      });
    }
    workers.clear();
    job.database.fault = [](bool) {};
    job.run();
    job.expect_each_once_and_in_order();
  }
}

TEST(Journal, KeepsABatchWithTooManyRefusalsForTheNextStart) {
  Job job;
  job.topology.commit_every = std::chrono::hours(1);
  job.topology.max_rejects = {5, 0};
  EXPECT_ERROR(job.run(), failed, "refused at least 6 of a batch's 1,000 rows");
  EXPECT_THAT(job.database.rows, IsEmpty());
  job.topology.max_rejects = {10, 0};
  job.run();
  job.expect_each_once_and_in_order();
}

TEST(Journal, KeepsTheBatchOfABoltThatWasRemoved) {
  Job job;
  job.leave_a_batch_waiting();
  const auto bolts = std::exchange(job.topology.bolts, {{"relay", std::make_shared<Relay>(), {{"in"}}}});
  job.source->records_per_call = 0;
  EXPECT_ERROR(job.run(), failed, "holds a batch for 'db'");
  job.topology.bolts = bolts;
  job.source->records_per_call = 50;
  job.run();
  job.expect_each_once_and_in_order();
}

TEST(Journal, NeverAppliesADamagedBatch) {
  Job job;
  job.leave_a_batch_waiting();
  for (const auto& [name, lines] : job.files("state/journal"))
    std::fstream(job.scratch / ("state/journal/" + name)).seekp(40).put('!');
  EXPECT_ERROR(job.run(), failed, "is damaged");
  EXPECT_THAT(job.database.rows, IsEmpty());
}

TEST(Journal, StopsWhenTheTargetHasLostBatchesOrIsAheadOfTheLedger) {
  Job job;
  const auto land_more = [&](RunOptions options = {}) {
    job.source->splits[0].push_back({"more"});
    job.run(options);
  };
  land_more();
  const Marker backup = job.database.marker;
  land_more();
  job.database.marker = backup;
  EXPECT_ERROR(land_more(), failed, "'db' has lost the batches after entry");
  land_more({.fresh = true});
  EXPECT_EQ(std::ranges::count(job.database.rows, "more"), 4);

  job.database.marker.number += 100;
  EXPECT_ERROR(land_more(), failed, "restore the newest ledger");
}

class JournalFile : public testing::Test {
 protected:
  Scratch scratch_{false};
  Location file_{scratch_.store, scratch_ / "batch"};
  Stream stream_{.fields = {"null", "bool", "int", "real", "text", "json"}};
  std::deque<Stream> streams_;
};

RC_GTEST_FIXTURE_PROP(JournalFile, GivesBackEveryValueAndOrigin,
                      (const std::vector<std::tuple<bool, std::int64_t, double, std::string>>& rows)) {
  const std::array splits{Split("s", "one", {}), Split("s", "two", {})};
  Block block(stream_);
  for (const auto& [flag, number, real, text] : rows) {
    const Origin* origin = block.keep(Origin{&splits[flag ? 1 : 0], number, ~number, text});
    const std::array<Value, 6> values{
        Value(), flag, number, real, std::string_view(text).substr(text.size() / 2), Value::json("[1]")};
    std::ranges::copy(values, block.add(number % 3 == 0 ? nullptr : origin));
  }
  JournalWriter writer(file_.store->create(file_.path));
  writer.add(block);
  JournalReader reader(file_, writer.close(), streams_);

  const auto read = reader.next();
  RC_ASSERT((read ? read->size() : 0) == rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RC_ASSERT(std::ranges::equal((*read)[row].values(), block[row].values()));
    const auto describe = [](const Origin* o) {
      return o == nullptr ? ""
                          : fmt::format("{} {} {} {}", o->split->name(), o->position, o->time_ms, o->bytes);
    };
    RC_ASSERT(describe((*read)[row].origin()) == describe(block[row].origin()));
  }
  RC_ASSERT(reader.next() == nullptr);
}

// A batch that one release left waiting must open in every later one.
TEST_F(JournalFile, ReadsWhatTheFirstReleaseWrote) {
  using namespace std::string_view_literals;
  const std::string_view bytes =
      "\x1b\0\0\0\0\0\0\0"
      "\3\1a\1b\1c"
      "\2\1s\1f\x0e\x10\5hello"
      "\x0c\1\3\2\3\1\1"sv;
  write_file(*file_.store, file_.path, bytes);
  JournalReader reader(file_, {.length = bytes.size(), .crc32c = crc32c(bytes)}, streams_);
  const auto block = reader.next();
  const Tuple tuple = (*block)[0];
  EXPECT_EQ(tuple["a"], Value("ell"));
  EXPECT_EQ(tuple["b"], Value(-2));
  EXPECT_EQ(tuple["c"], Value(true));
  EXPECT_EQ(tuple.origin()->position, 7);
  EXPECT_EQ(tuple.origin()->time_ms, 8);
  EXPECT_EQ(reader.next(), nullptr);
}

}  // namespace
}  // namespace outfall
