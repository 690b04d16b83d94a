#include <algorithm>
#include <deque>
#include <random>
#include <thread>

#include "connectors/files/testing/landing.h"

namespace outfall::files {
namespace {

using testing::UnorderedElementsAre;
using Identity = Landing;

TEST_F(Identity, TouchedRenamedAndSwappedFilesDoNotLandAgain) {
  write("a", "same\n");
  write("b", "same\n");
  write("c", "other\n");
  EXPECT_EQ(land(), Lines({"same", "same", "other"}));
  touch("a");
  rename("b", "spare");
  rename("c", "b");
  rename("spare", "c");
  append("b", "more\n");
  EXPECT_EQ(land(), Lines{"more"});
}

TEST_F(Identity, ACopyUnderAnotherNameIsAnotherFile) {
  write("log", "same\n");
  land();
  write("log.1", "same\n");
  write("log.2.gz", compressed(".gz", "same\n"));
  EXPECT_EQ(land(), Lines({"same", "same"}));
  fs::remove(root / "log.1");
  write("log.3", "same\n");
  EXPECT_EQ(land(), Lines{"same"});
}

TEST_F(Identity, ALargeFileLandsAnewIfOneByteInItsMiddleChanges) {
  std::string text = text_of(numbered("line", 30'000));
  write("log", text);
  land();
  append("log", "appended\n");
  EXPECT_EQ(land(), Lines{"appended"});
  replace("log", text += "appended\nsynced\n");
  EXPECT_EQ(land(), Lines{"synced"});
  text[text.find("line", text.size() / 2)] = 'L';
  write("log", text);
  EXPECT_EQ(land().size(), 30'002U);
  write("log", text_of(numbered("another", 31'000)));
  EXPECT_EQ(land().size(), 31'000U);
}

TEST_F(Identity, ARotatedLogIsFinishedEvenIfItsNewNameIsNotAskedFor) {
  for (const auto& [key, value] :
       {std::pair<std::string, std::string>{"match", "*.log"}, {"url", root / "app.log"}}) {
    fs::remove_all(root);
    ledger = {};
    set(key, value);
    write("app.log.5", "older\n");
    write("app.log", "one\n");
    EXPECT_EQ(land(), Lines{"one"});
    append("app.log", "two\n");
    rename("app.log", "app.log.1");
    EXPECT_EQ(land(), Lines{"two"});
    append("app.log.1", "three\n");
    write("app.log", "new\n");
    EXPECT_THAT(land(), UnorderedElementsAre("three", "new"));
  }
}

TEST_F(Identity, ALogThatIsRotatedAndCompressedLandsOnce) {
  write("app.log", "one\n");
  land();
  append("app.log", "two\n");
  rename("app.log", "app.log-20260301");
  gzip("app.log-20260301");
  write("app.log", "new\n");
  EXPECT_THAT(land(), UnorderedElementsAre("two", "new"));
  EXPECT_EQ(land(), Lines{});
}

TEST_F(Identity, ALogThatIsCopiedAndTruncatedLandsOnce) {
  write("app.log", "one\n");
  land();
  write("app.log.1", "one\ntwo\n");
  write("app.log", "longer than before\n");
  EXPECT_THAT(land(), UnorderedElementsAre("two", "longer than before"));
}

TEST_F(Identity, ALogThatIsSeenWhileItIsCopiedLandsOnce) {
  for (const std::string extension : {".1", ".gz"}) {
    fs::remove_all(root);
    ledger = {};
    write("app.log", "one\n");
    land();
    append("app.log", "two\n");
    std::ofstream copy(root / ("app.log" + extension));
    copy << (extension == ".gz" ? compressed(".gz", "one\ntwo\n") : "one\ntwo\n") << std::flush;
    touch("app.log" + extension);
    land();
    extension == ".gz" ? void(fs::remove(root / "app.log")) : write("app.log", "");
    copy.close();
    land();
    EXPECT_EQ(landed(), Lines({"one", "two"})) << extension;
  }
}

TEST_F(Identity, ALiveLogThatIsOnlyNamedLikeACopyLandsAtOnce) {
  write("app.log", "one\n");
  std::ofstream writer(root / "app.log.1");
  writer << "two\n" << std::flush;
  EXPECT_THAT(land(), UnorderedElementsAre("one", "two"));
}

TEST_F(Identity, ALogThatIsCopiedAndTruncatedBetweenListingAndOpeningLandsOnce) {
  write("app.log", "one\n");
  land();
  append("app.log", "two\n");
  const auto shared = source();
  FakeTask run(*shared, ledger, 0, 1, true);
  run.next();
  write("app.log.1", "one\ntwo\n");
  write("app.log", "new\n");
  run.read_all();
  run.commit();
  land();
  EXPECT_THAT(landed(), UnorderedElementsAre("one", "two", "new"));
}

TEST_F(Identity, AnArchiveThatOnlyLooksLikeARotatedLogLandsInFull) {
  write("app.log", "one\n");
  land();
  fs::remove(root / "app.log");
  write("app.log.gz", compressed(".gz", "two\n"));
  EXPECT_EQ(land(), Lines{"two"});
}

TEST_F(Identity, AFileRotatedBetweenListingAndOpeningIsFoundAgain) {
  write("log", "old\n");
  FakeTask run = task();
  run.spout->next();
  rename("log", "log.1");
  write("log", "new\n");
  run.read_all();
  run.commit();
  land();
  EXPECT_THAT(landed(), UnorderedElementsAre("old", "new"));
}

TEST_F(Identity, AFileRenamedBeforeItsFirstCommitLandsOnceWithTwoWorkers) {
  for (const bool commits_between_survey_and_reading : {false, true}) {
    fs::remove_all(root);
    ledger = {};
    write("a", "one\n");
    const auto sources = std::pair(source(), source());
    FakeTask first(*sources.first, ledger, 0, 1, true);
    FakeTask second(*sources.second, ledger, 0, 1, true);
    first.read_all();
    rename("a", "b");
    commits_between_survey_and_reading ? void(second.next()) : second.read_all();
    EXPECT_TRUE(first.commit());
    second.read_all();
    second.commit();
    append("b", "two\n");
    land();
    EXPECT_EQ(landed(), Lines({"one", "two"}));
  }
}

TEST_F(Identity, ALogCompressedBeforeItsFirstCommitLandsOnceWithTwoWorkers) {
  for (const bool copy_commits_first : {false, true}) {
    fs::remove_all(root);
    ledger = {};
    write("app.log", "one\n");
    const auto sources = std::pair(source(), source());
    FakeTask of_log(*sources.first, ledger, 0, 1, true);
    FakeTask of_copy(*sources.second, ledger, 0, 1, true);
    of_log.read_all();
    append("app.log", "two\n");
    rename("app.log", "app.log.1");
    gzip("app.log.1");
    of_copy.read_all();
    EXPECT_TRUE((copy_commits_first ? of_copy : of_log).commit());
    (copy_commits_first ? of_log : of_copy).commit();
    land();
    EXPECT_EQ(landed(), Lines({"one", "two"}));
  }
}

struct Crew {
  int tasks;
  bool in_one_worker;
};

// Changes to files, steps of the tasks, commits and rewinds, in random order.
class Histories : public Landing, public testing::WithParamInterface<Crew> {
 protected:
  std::string fresh_lines() {
    const Lines lines = numbered(std::to_string(written.size()), 1 + static_cast<int>(random() % 3));
    written.insert(written.end(), lines.begin(), lines.end());
    return text_of(lines);
  }

  std::string any_name() { return fmt::format("log{}", static_cast<char>('a' + random() % 6)); }

  void step() {
    FakeTask& task = tasks[random() % tasks.size()];
    const std::string name = any_name();
    const std::string other = any_name();
    switch (random() % 16) {
      case 0:
      case 1:
      case 2:
        return append(name, fresh_lines());
      case 3:
        if (exists(name)) touch(name);
        return;
      case 4:
      case 5:
        if (exists(name) && !exists(other)) rename(name, other);
        return;
      case 6:
        return destroy_or_sync(name);
      case 7:
        return task.rewind();
      case 8:
      case 9:
        task.commit();
        return;
      default:
        task.next();
    }
  }

  // Only what has landed may be thrown away.
  void destroy_or_sync(const std::string& name) {
    settle();
    switch (random() % 4) {
      case 0:
        fs::remove(root / name);
        return;
      case 1:
        return write(name, fresh_lines());
      case 2:
        return replace(name, fresh_lines());
      default:
        replace(name, contents(name) + fresh_lines());
        settle();
    }
  }

  void settle() {
    for (int quiet_rounds = 0; quiet_rounds < 2;) {
      std::this_thread::sleep_for(Duration(1));
      const Positions before = ledger.positions;
      bool quiet = true;
      for (FakeTask& task : tasks) {
        // A scan and its work; the next scan may be due at once.
        for (int call = 0; call < 4; ++call) task.next();
        quiet &= task.commit();
      }
      quiet_rounds = quiet && ledger.positions == before ? quiet_rounds + 1 : 0;
    }
  }

  std::mt19937 random;
  std::deque<FakeTask> tasks;
  Lines written;
};
INSTANTIATE_TEST_SUITE_P(Tasks, Histories, testing::Values(Crew{1, true}, Crew{3, true}, Crew{3, false}),
                         [](const auto& info) {
                           return fmt::format("{}{}", info.param.tasks,
                                              info.param.in_one_worker ? "Tasks" : "Workers");
                         });

TEST_P(Histories, EveryLineLandsOnce) {
  set("watch", "true");
  set("poll", "1ms");
  for (unsigned seed = 0; seed < 40; ++seed) {
    random.seed(seed);
    tasks.clear();
    written.clear();
    ledger = {};
    fs::remove_all(root);
    fs::create_directory(root);
    const auto [size, in_one_worker] = GetParam();
    std::vector<std::shared_ptr<Source>> sources;
    for (int index = 0; index < size; ++index) {
      if (index == 0 || !in_one_worker) sources.push_back(source());
      tasks.emplace_back(*sources.back(), ledger, in_one_worker ? index : 0, in_one_worker ? size : 1, false);
    }
    for (int count = 0; count < 150; ++count) step();
    settle();

    Lines values = landed();
    std::ranges::sort(values);
    std::ranges::sort(written);
    ASSERT_EQ(values, written) << "seed " << seed;
    ASSERT_EQ(ledger.failures, Lines{});
  }
}

}  // namespace
}  // namespace outfall::files
