// What keeps a ledger cheap with many splits, many writers and a long history.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <deque>

#include "ledger/audit.h"
#include "ledger/compact.h"
#include "ledger/crew.h"
#include "ledger/retire.h"
#include "ledger/status.h"
#include "store/testing/fixtures.h"

namespace outfall {
namespace {

class Scale : public testing::Test {
 protected:
  Scale() { LedgerState::most_in_memory = 3; }
  ~Scale() override { LedgerState::most_in_memory = usual_; }

  outfall::Run& start(std::string name = new_run_name()) {
    return runs_.emplace_back(state_, std::vector<Endpoint>(), FindDestination(), std::move(name));
  }
  static Entry finish_file(int number) {
    return {.ranges = {{"files", fmt::format("{:03}", number), {}, {1}}}};
  }
  std::size_t count_files(const std::string& directory) {
    return list_if_present(*state_.store, directory).size();
  }
  void expect_sound(std::size_t splits) {
    const Audit audit = audit_ledger(state_, [](const Audit::File& /*file*/) {});
    EXPECT_THAT(audit.breaks, testing::IsEmpty());
    EXPECT_EQ(audit.splits, splits);
  }

  const std::size_t usual_ = LedgerState::most_in_memory;
  fixtures::Scratch state_{false};
  Layout layout_{state_};
  std::deque<outfall::Run> runs_;
};

RC_GTEST_FIXTURE_PROP(Scale, SegmentsAnswerAsAMapWould, (const std::vector<std::string>& names)) {
  const std::vector<std::string> sources{"", "a", "ab"};
  std::map<std::string, Positions> model;
  LedgerState state;
  for (int step = 0; !names.empty() && step < 60; ++step) {
    const std::string source = *rc::gen::elementOf(sources);
    // Long ones fill several pages.
    const std::string split = *rc::gen::elementOf(names) + std::string(*rc::gen::element(0, 600), 'x');
    const Position to{*rc::gen::arbitrary<std::int64_t>(), std::string(*rc::gen::element(0, 9, 3000), 'd'),
                      step};
    RC_ASSERT(state.position(source, split).has_value() == model[source].contains(split));
    state.apply({.ranges = {{source, split, {}, model[source][split] = to}}});
  }
  for (const auto& [source, positions] : model) {
    std::vector<std::pair<const std::string, Position>> walked;
    state.walk(source)([&](const std::string& split, const Position& at) { walked.emplace_back(split, at); });
    RC_ASSERT(std::ranges::equal(walked, positions));
    for (const auto& [split, position] : positions) RC_ASSERT(state.position(source, split) == position);
  }
}

TEST_F(Scale, FinishedFilesLeaveMemoryAndSnapshotsAndStillCannotLandTwice) {
  outfall::Run& run = start();
  for (int number = 0; number < 100; ++number) {
    run.commit(finish_file(number));
    if (run.take_snapshot_turn()) compact(run);
  }
  const LedgerState state = read_status(state_).state;
  EXPECT_LE(state.positions.at("files").size(), 3);
  EXPECT_LE(state.segments.size(), 5);
  EXPECT_EQ(count_files(layout_.segments()), state.segments.size());
  EXPECT_EQ(positions_in(state.walk("files")).size(), 100);
  EXPECT_ERROR(start().commit(finish_file(7)), superseded, "007 was moved");
  expect_sound(100);
}

TEST_F(Scale, ADamagedOrMissingSegmentIsNamed) {
  outfall::Run& run = start();
  for (int number = 0; number < 4; ++number) run.commit(finish_file(number));
  compact(run);
  const std::string path = layout_.segment(1, 4);
  std::string bytes = read_file(*state_.store, path);
  state_.store->remove(path);
  EXPECT_ERROR(read_status(state_), not_found, "000000000004-from-1");
  bytes[bytes.size() - 3] ^= 2;
  write_file(*state_.store, path, bytes);
  EXPECT_ERROR(start(), failed, "000000000004-from-1 is damaged");
}

TEST_F(Scale, ASnapshotOfVersion2WithManyPositionsGoesOn) {
  std::string positions;
  for (int number = 0; number < 10; ++number)
    positions +=
        fmt::format(R"({}["{:03}",{{"offset":1,"detail":"","time_ms":0}}])", number == 0 ? "" : ",", number);
  start().finish();
  state_.store->make_directory(layout_.snapshots());
  write_file(*state_.store, layout_.snapshot(100),
             R"({"number":100,"positions":[["files",[)" + positions +
                 R"(]]],"sources":[],"unfinished":[],"records":0,"rejected":0,"seeks":0,"last_batch":0,)"
                 R"("last_commit_ms":0,"turns":[],"last_turns":[],"clocks":[],"version":2})");
  outfall::Run& run = start();
  run.commit(finish_file(10));
  ASSERT_TRUE(run.take_snapshot_turn());
  compact(run);
  EXPECT_EQ(count_files(layout_.segments()), 1);
  EXPECT_EQ(positions_in(read_status(state_).state.walk("files")).size(), 11);
}

TEST_F(Scale, AnotherRunTakesASnapshotTurnThatWasMissed) {
  LedgerState::most_in_memory = usual_;
  outfall::Run& forgetful = start();
  for (int number = 0; number < 20; ++number) forgetful.commit(finish_file(number));
  outfall::Run& run = start();
  run.snapshot_interval = 20;
  EXPECT_FALSE(run.take_snapshot_turn());
  run.snapshot_interval = 10;
  EXPECT_TRUE(run.take_snapshot_turn());
  compact(forgetful);
  EXPECT_FALSE(run.take_snapshot_turn());
}

TEST_F(Scale, SmallArchivesAreJoined) {
  outfall::Run& run = start();
  run.archives_to_join = 4;
  for (int number = 0; number < 30; ++number) {
    run.commit(finish_file(number));
    compact(run);
  }
  EXPECT_LE(count_files(layout_.history()), 4);
  expect_sound(30);
}

TEST_F(Scale, ManyWritersReadEachOtherThroughDigests) {
  constexpr int writers = 20;
  for (int writer = 0; writer < writers; ++writer) start();
  for (int number = 0; number < 4 * writers; ++number) runs_[number % writers].commit(finish_file(number));
  // The first writer has read up to 61. Without these, it has only the digests to go by.
  for (int number = 62; number <= 80; ++number) state_.store->remove(layout_.entry(number));
  runs_[0].refresh();
  EXPECT_TRUE(runs_[0].ledger().is_crowded());
  EXPECT_EQ(runs_[0].ledger().look([](const LedgerState& state) { return state.number; }), 80);
}

TEST_F(Scale, FewWritersMakeNoDigests) {
  for (int writer = 0; writer < 3; ++writer) start();
  for (int number = 0; number < 30; ++number) runs_[number % 3].commit(finish_file(number));
  EXPECT_EQ(count_files(layout_.recent()), 0);
}

TEST_F(Scale, AClashWithAnotherRunsMoveRefusesTheCommit) {
  outfall::Run& run = start();
  outfall::Run& other = start();
  run.ledger().watch("files",
                     [](const std::string& split, const Position& /*to*/) { return split != "001"; });
  other.commit(finish_file(1));
  run.commit(finish_file(2));
  run.commit(finish_file(3));
  other.commit(finish_file(4));
  EXPECT_ERROR(run.commit(finish_file(5)), superseded, "was moved");
}

TEST_F(Scale, RunsMeetOnlyTheLiveOnesOfTheirGroup) {
  outfall::Run& first = start();
  outfall::Run& second = start("elsewhere");
  EXPECT_THAT(meet_crew(first, "group", "a"), testing::IsEmpty());
  EXPECT_THAT(meet_crew(start(), "another", "c"), testing::IsEmpty());
  EXPECT_THAT(meet_crew(second, "group", "b"), testing::ElementsAre("a"));
  EXPECT_THAT(meet_crew(first, "group", "a.2"), testing::ElementsAre("b"));
  EXPECT_THAT(meet_crew(second, "group", "b"), testing::ElementsAre("a.2"));
  retire(first, "elsewhere");
  EXPECT_THAT(meet_crew(first, "group", "a.2"), testing::IsEmpty());
  EXPECT_EQ(count_files(layout_.crew()), 2);
}

}  // namespace
}  // namespace outfall
