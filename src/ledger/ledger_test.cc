#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "ledger/compact.h"
#include "ledger/json.h"
#include "ledger/retire.h"
#include "ledger/status.h"
#include "store/testing/fixtures.h"

namespace outfall {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LedgerTest : public testing::Test {
 protected:
  std::unique_ptr<outfall::Run> start(std::string name = new_run_name()) {
    return std::make_unique<outfall::Run>(state_, std::vector<Endpoint>(), FindDestination(),
                                          std::move(name));
  }
  static Entry move(std::int64_t from, std::int64_t to) {
    return {.ranges = {{"source", "split", from == 0 ? std::nullopt : std::optional(Position{from}), {to}}}};
  }
  std::int64_t offset() { return read_status(state_).state.position("source", "split").value().offset; }

  fixtures::Scratch state_{false};
  Layout layout_{state_};
};

// What version 1 stored must open in every later release.
TEST(LedgerFormat, ReadsVersion1) {
  const auto entry = decode<Entry>(
      R"({"batch":6,"kind":"commit","outputs":[{"crc32c":7,"length":20,"name":"dt=1/f.txt","open":true,"records":2,)"
      R"("sink":"lake","staged":"1","visible":false}],"ranges":[{"from":null,"source":"s","split":[255,97],)"
      R"("to":{"detail":"d","offset":9,"time_ms":5}}],"records":2,"rejected":1,"run":"r","serial":3,)"
      R"("sources":[{"name":"s","options":[["brokers","b:1"]],"type":"kafka"}],"time_ms":4,"version":1})",
      "entry");
  EXPECT_THAT(entry.outputs, ElementsAre(Output{"lake", "1", "dt=1/f.txt", 20, 7, 2, true, false}));
  LedgerState state;
  state.apply(entry);
  EXPECT_EQ(state.position("s",
                           "\xff"
                           "a"),
            (Position{9, "d", 5}));
  const auto snapshot = decode<LedgerState>(
      R"({"last_batch":6,"last_commit_ms":4,"number":1,"positions":[["s",[[[255,97],{"detail":"d","offset":9,"time_ms":5}]]]],)"
      R"("records":2,"rejected":1,"seeks":0,"sources":[{"name":"s","options":[["brokers","b:1"]],"type":"kafka"}],)"
      R"("unfinished":[["r",[{"crc32c":7,"length":20,"name":"dt=1/f.txt","open":true,"records":2,"sink":"lake",)"
      R"("staged":"1","visible":false}]]],"version":1})",
      "snapshot");
  EXPECT_EQ(encode(snapshot), encode(state));
}

TEST(LedgerFormat, ReadsVersion2AndWritesVersion3) {
  const std::string entry =
      R"({"kind":"commit","run":"r","serial":3,"time_ms":4,"ranges":[],"outputs":[{"sink":"db","staged":"1",)"
      R"("name":"","length":20,"crc32c":7,"records":2,"open":false,"visible":false}],"sources":[],"records":2,)"
      R"("rejected":0,"batch":6,"passages":[["lake",{"splits":[["s\na",8]],"partitions":[["p",5],["q",9]]}]],)"
      R"("completion":{"sink":"lake","as_of":1,"partitions":["p"]},)"
      R"("whereabouts":[["lake",{"directories":["file:///d"],"user":"u"}]],"version":2})"
      "\n";
  const std::string output =
      R"({"sink":"db","staged":"1","name":"","length":20,"crc32c":7,"records":2,"open":false,"visible":false})";
  const std::string snapshot =
      R"({"number":1,"positions":[],"sources":[],"unfinished":[["r",[)" + output +
      R"(]]],"records":2,"rejected":0,"seeks":0,"last_batch":6,"last_commit_ms":4,)"
      R"("turns":[{"number":1,"after":0,"run":"r","output":)" +
      output +
      R"(}],"last_turns":[["db",1]],"clocks":[["lake",{"splits":[["s\na",{"time_ms":8,"seen_ms":4}]],)"
      R"("partitions":[["q",{"end_ms":9,"number":1}]],"completed_until_ms":5}]],"version":2})"
      "\n";
  LedgerState state;
  state.apply(decode<Entry>(entry, "entry"));
  const auto in_version_3 = [](const std::string& json, const std::string& added) {
    return json.substr(0, json.rfind("\"version\"")) + added + "\"version\":3}\n";
  };
  EXPECT_EQ(encode(decode<Entry>(entry, "entry")), in_version_3(entry, ""));
  EXPECT_EQ(encode(state), in_version_3(snapshot, R"("segments":[],)"));
  EXPECT_EQ(encode(decode<LedgerState>(snapshot, "snapshot")), encode(state));
}

RC_GTEST_PROP(LedgerFormat, AnyBytesSurvive,
              (const std::string& split, const std::string& detail, std::int64_t offset)) {
  LedgerState state;
  state.apply({.ranges = {{"source", split, {}, {offset, detail}}}});
  RC_ASSERT(decode<LedgerState>(encode(state), "snapshot").positions == state.positions);
}

TEST(LedgerFormat, NamesADamagedOrNewerFile) {
  EXPECT_ERROR(decode<Entry>(R"({"version":1,"kind":)", "/s/7.json"), failed, "/s/7.json is damaged");
  EXPECT_ERROR(decode<Entry>(R"({"version":1})", "/s/7.json"), failed, "/s/7.json is damaged");
  EXPECT_ERROR(decode<Entry>(R"({"version":4})", "/s/7.json"), failed, "upgrade Outfall");
}

TEST_F(LedgerTest, OnlyTheFirstOfTwoCommitsOfAStretchCounts) {
  const auto first = start();
  const auto second = start();
  first->commit(move(0, 5));
  EXPECT_ERROR(second->commit(move(0, 9)), superseded, "split was moved");
  EXPECT_EQ(offset(), 5);
}

TEST_F(LedgerTest, ARetiredRunCannotCommit) {
  const auto paused = start();
  retire(*start(), paused->id().run);
  EXPECT_ERROR(paused->commit(move(0, 5)), superseded, "for dead");
  EXPECT_EQ(read_status(state_).state.number, 0);
}

TEST_F(LedgerTest, ARunOnThisHostIsDeadAtOnceAndAnotherHostsOnlyAfterItsHeartbeats) {
  const auto alive = start();
  const std::string dead = start()->id().run;
  start("elsewhere");
  EXPECT_THAT(find_dead_runs(*start()), ElementsAre(dead));
  EXPECT_TRUE(looks_alive({.name = "elsewhere", .modified_ms = 1000}, 60'999));
  EXPECT_FALSE(looks_alive({.name = "elsewhere", .modified_ms = 1000}, 61'000));
}

TEST_F(LedgerTest, TrimmingWaitsForTheSlowestReaderAndKeepsHistory) {
  const auto idle = start();
  const auto busy = start();
  for (int i = 0; i < 5; ++i) busy->commit(move(i, i + 1));
  compact(*busy);
  EXPECT_THAT(layout_.numbers(layout_.entries()), ElementsAre(1, 2, 3, 4, 5));

  idle->heartbeat();
  busy->commit(move(5, 6));
  compact(*busy);
  EXPECT_THAT(layout_.numbers(layout_.entries()), ElementsAre(6));
  EXPECT_THAT(layout_.numbers(layout_.history()), ElementsAre(5));
  idle->refresh();
  idle->commit(move(6, 7));
  EXPECT_EQ(offset(), 7);
}

TEST_F(LedgerTest, AMissingEntryStopsTheStart) {
  const auto run = start();
  for (int i = 0; i < 3; ++i) run->commit(move(i, i + 1));
  state_.store->remove(layout_.entry(2));
  EXPECT_ERROR(start(), failed, "000000000002.json is missing");
  EXPECT_ERROR(read_status(state_), failed, "000000000002.json is missing");
}

TEST_F(LedgerTest, ReservedNumbersAreUniqueAcrossRuns) {
  const auto first = start();
  const auto second = start();
  const std::vector numbers{first->reserve("n"), second->reserve("n"), first->reserve("n"),
                            second->reserve("m")};
  EXPECT_THAT(numbers, ElementsAre(1, 2, 3, 1));
}

TEST_F(LedgerTest, AgreedTextKeepsEveryRunsChange) {
  const auto first = start();
  const auto second = start();
  EXPECT_EQ(first->agree("n", [](const std::string& text) { return text + 'a'; }), "a");
  EXPECT_EQ(second->agree("n", [](const std::string& text) { return text + 'b'; }), "ab");
  EXPECT_EQ(start()->agree("n", [](const std::string& text) { return text; }), "ab");
  EXPECT_EQ(read_status(state_).state.number, 2);
}

TEST_F(LedgerTest, ASeekIsRecordedOnlyFromThePositionThatWasSeen) {
  record_seek(state_, move(0, 8).ranges[0]);
  EXPECT_ERROR(record_seek(state_, move(3, 4).ranges[0]), superseded, "has moved");
  EXPECT_EQ(offset(), 8);
  EXPECT_EQ(read_status(state_).state.seeks, 1);
  EXPECT_THAT(read_status(state_).workers, IsEmpty());
}

}  // namespace
}  // namespace outfall
