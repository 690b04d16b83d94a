#include "connectors/files/testing/landing.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;
using Selection = Landing;
using After = Landing;

TEST_F(Selection, SkipsHiddenFilesIndexesAndOurOwnOutputBelowTheRoot) {
  for (const std::string name : {"a", "b/c", ".d", "_e/f", "g.lzo.index", "lake/h", "lake/.outfall-staging/i",
                                 "state/id", "state/ledger/1", "state/runs/2"}) {
    write(name, name + '\n');
  }
  EXPECT_EQ(land(), Lines({"a", "b/c"}));
  set("url", root / "lake");
  EXPECT_EQ(land(), Lines{"lake/h"});
}

TEST_F(Selection, MatchesNamesOrPaths) {
  for (const std::string name : {"a.log", "a.txt", "x/b.log", "x/b.txt", "x/y/c.txt"})
    write(name, name + '\n');
  set("match", "*.log");
  EXPECT_EQ(land(), Lines({"a.log", "x/b.log"}));
  set("match", "x/*.txt");
  EXPECT_EQ(land(), Lines{"x/b.txt"});
}

TEST_F(Selection, LinksNeitherLoopNorDouble) {
  write("log", "line\n");
  fs::create_symlink("log", root / "current");
  fs::create_hard_link(root / "log", root / "twin");
  fs::create_directory_symlink(".", root / "loop");
  EXPECT_EQ(land(), Lines{"line"});
  fs::remove(root / "current");
  EXPECT_EQ(land(), Lines{});
}

TEST_F(Selection, WaitsForAMarkerOrAnAge) {
  for (const std::string name : {"a", "b", "b.done", "x/c", "x/.done", "y/d"}) write(name, name + '\n');
  set("ready", "marker", ".done");
  EXPECT_EQ(land(), Lines({"b", "x/c"}));
  set("ready", "age", "1m");
  make_old("y/d", 2min);
  EXPECT_EQ(land(), Lines{"y/d"});
}

TEST_F(Selection, SmallFilesGoManyToACallAndProgressEndsAtTheirSize) {
  for (int number = 0; number < 300; ++number) write(fmt::format("f{}", number), "line\n");
  FakeTask run = task();
  int calls = 0;
  while (run.spout->next() == Spout::Next::more) ++calls;
  run.commit();
  EXPECT_EQ(ledger.records.size(), 300U);
  EXPECT_LT(calls, 30);
  EXPECT_THAT(run.progress, testing::Pair(1500U, 1500U));
}

TEST_F(Selection, BadOptionsAndAMissingSourceAreNamed) {
  const auto refused = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  set("after", "move", root);
  EXPECT_THAT([&] { source(); }, refused("the source itself"));
  set("after", "delet");
  EXPECT_THAT([&] { source(); }, refused("did you mean 'delete'"));
  options.erase("after");
  set("url", root / "*.log");
  EXPECT_THAT([&] { source()->check(); }, refused("give the pattern as 'match'"));
  EXPECT_THAT([&] { land(); }, refused("does not exist"));
}

TEST_F(Selection, LandTakesPathsAndHdfsButNoOtherScheme) {
  const auto& from_url = registry.spouts.at(0).from_url;
  for (const char* url : {"logs", "./odd://name", "file:///logs", "hdfs://host/logs"})
    EXPECT_EQ(from_url(url).value()["url"].text(), url);
  EXPECT_FALSE(from_url("kafka://host/topic"));
}

TEST_F(After, DeletesOnlyAfterTheCommitAndAgainAfterACrash) {
  set("after", "delete");
  write("a", "line\n");
  FakeTask run = task();
  run.read_all();
  run.commit(false);
  EXPECT_TRUE(exists("a"));
  EXPECT_EQ(land(), Lines{});
  EXPECT_FALSE(exists("a"));
}

TEST_F(After, KeepsAFileThatChangedSinceItWasRead) {
  set("after", "delete");
  write("grown", "one\n");
  write("replaced", "old\n");
  FakeTask run = task();
  run.read_all();
  append("grown", "two\n");
  replace("replaced", "new\n");
  run.commit();
  EXPECT_EQ(land(), Lines({"two", "new"}));
  EXPECT_TRUE(fs::is_empty(root));
}

TEST_F(After, TheSameDropTwiceLandsTwiceAndOverwritesNothing) {
  set("after", "move", root / "done");
  set("ready", "marker", ".ok");
  for (int drop = 0; drop < 2; ++drop) {
    write("x/a.log", "line\n");
    EXPECT_EQ(land(), Lines{});
    write("x/a.log.ok", "");
    EXPECT_EQ(land(), Lines{"line"});
    EXPECT_TRUE(fs::is_empty(root / "x"));
  }
  Lines names;
  for (const auto& entry : fs::directory_iterator(root / "done/x")) names.push_back(entry.path().filename());
  EXPECT_THAT(names, UnorderedElementsAre("a.log", testing::MatchesRegex("a-[0-9a-f]{16}\\.log")));
}

TEST_F(After, UnderWatchAFileStaysWhileItMayBeWritten) {
  set("after", "delete");
  set("watch", "true");
  write("log", "line\n");
  EXPECT_EQ(land(), Lines{"line"});
  EXPECT_TRUE(exists("log"));
  make_old("log", 1h);
  EXPECT_EQ(land(), Lines{});
  EXPECT_FALSE(exists("log"));
}

TEST_F(After, AFailedMoveIsReportedAndTheFileStays) {
  write("log", "line\n");
  write("../done", "a file in the way");
  set("after", "move", home / "done");
  EXPECT_EQ(land(), Lines{"line"});
  EXPECT_THAT(ledger.failures, testing::ElementsAre(HasSubstr("is still there")));
  EXPECT_TRUE(exists("log"));
}

}  // namespace
}  // namespace outfall::files
