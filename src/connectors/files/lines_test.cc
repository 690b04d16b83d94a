#include <random>

#include "connectors/files/bookmark.h"
#include "connectors/files/testing/landing.h"

namespace outfall::files {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using ReadingLines = Landing;

TEST_F(ReadingLines, RecordsCarryTheirPathAndLineNumberAcrossRuns) {
  write("sub/a.log", "one\n\n");
  EXPECT_EQ(land(), Lines({"one", ""}));
  append("sub/a.log", "three\n");
  EXPECT_EQ(land(), Lines{"three"});
  EXPECT_EQ(ledger.records.back().path, root / "sub/a.log");
  EXPECT_EQ(ledger.records.back().line, 3);
  EXPECT_EQ(ledger.positions.at(url("sub/a.log")).offset, 11);
}

TEST_F(ReadingLines, FilesAsPeopleSaveThemGiveTheCleanRecords) {
  int number = 0;
  for (const char* text :
       {"x\r\ny\r\n", "\xef\xbb\xbfx\ny\n", "x\ny", "\xef\xbb\xbfx\r\ny\r", "x\ry\r", "x\ry"}) {
    write(std::to_string(++number), text);
    EXPECT_EQ(land(), Lines({"x", "y"})) << text;
  }
  write("empty", "");
  write("only-a-mark", "\xef\xbb\xbf");
  EXPECT_EQ(land(), Lines{});
  EXPECT_EQ(ledger.failures, Lines{});
}

TEST_F(ReadingLines, WhatIsNotLinesIsNamedWithItsCause) {
  write("a", "\xff\xfex\0\n\0"sv);
  write("b", "w\0i\0d\0e\0\n\0"sv);
  write("c", compressed(".gz", "x\n"));
  write("d", "one\rtwo\r");
  write("e", "10%\r100%\n");
  EXPECT_EQ(land(), Lines({"one", "two", "10%\r100%"}));
  EXPECT_THAT(ledger.failures, ElementsAre(AllOf(HasSubstr(url("a")), HasSubstr("set 'encoding' to UTF-16")),
                                           HasSubstr("UTF-16"), HasSubstr("add .gz")));
}

TEST_F(ReadingLines, LinesOfAnyLengthSurviveGrowthAtAnyByteAndRewinds) {
  set("watch", "true");
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    ledger = {};
    Lines lines(30);
    std::string text = seed % 2 ? "\xef\xbb\xbf" : "";
    for (std::string& line : lines) {
      line.assign(random() % (1U << random() % 21), static_cast<char>('a' + random() % 26));
      text += line + (random() % 2 ? "\n" : "\r\n");
    }
    write("log", "");
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view part = rest.substr(0, 1 + random() % (1U << random() % 21));
      rest.remove_prefix(part.size());
      append("log", part);
      FakeTask run = task();
      while (run.spout->next() == Spout::Next::more) {
        if (random() % 2) run.commit();
        if (random() % 8 == 0) run.rewind();
      }
      run.commit();
    }
    EXPECT_TRUE(landed() == lines) << seed;
    EXPECT_EQ(ledger.records.back().line, 30);
  }
}

TEST_F(ReadingLines, AnUnendedLineThatGainsOnlyItsBreakLandsOnce) {
  write("log", "\xef\xbb\xbfone");
  EXPECT_EQ(land(), Lines{"one"});
  for (const char* more : {"", "\r", "\n"}) {
    append("log", more);
    EXPECT_EQ(land(), Lines{});
  }
  append("log", "two\n");
  EXPECT_EQ(land(), Lines{"two"});
  EXPECT_EQ(ledger.records.back().line, 2);
  EXPECT_TRUE(ledger.counts.empty());
}

TEST_F(ReadingLines, AnUnendedLineThatGainsTextLandsAgainWholeAndIsCounted) {
  write("log", "one\nha");
  EXPECT_EQ(land(), Lines({"one", "ha"}));
  append("log", "lf\nthree\n");
  EXPECT_EQ(land(), Lines({"half", "three"}));
  EXPECT_EQ(ledger.records.back().line, 3);
  EXPECT_EQ(ledger.counts.at("lines landed again once complete"), 1U);
}

TEST_F(ReadingLines, HalfALineWaitsWhileItsFileHasAWriter) {
  set("after", "delete");
  std::ofstream writer(root / "log");
  writer << "one\nha" << std::flush;
  make_old("log", 1h);
  EXPECT_EQ(land(), Lines{"one"});
  EXPECT_EQ(land(), Lines{});
  writer << "lf\nlast";
  writer.close();
  EXPECT_EQ(land(), Lines({"half", "last"}));
  EXPECT_FALSE(exists("log"));
}

TEST_F(ReadingLines, UnderWatchHalfALineWaitsUntilItsFileIsFinished) {
  set("watch", "true");
  for (const char* name : {"abandoned", "live", "rotated"}) write(name, name);
  EXPECT_EQ(land(), Lines{});
  make_old("abandoned", 1h);
  make_old("live", 10s);
  make_old("rotated", 10s);
  rename("rotated", "rotated.1");
  EXPECT_EQ(land(), Lines({"abandoned", "rotated"}));
  set("ready", "age", "1s");
  EXPECT_EQ(land(), Lines{"live"});
}

TEST_F(ReadingLines, ALineOverTheLimitStopsOnlyItsFileUntilTheLimitIsRaised) {
  for (const std::size_t limit : {100, 600'000}) {
    ledger = {};
    set("max_record", std::to_string(limit));
    const std::string longest(limit, 'x');
    const std::string endless(3 * limit, 'z');
    write("a", fmt::format("{0}\r\n{0}y\nlast\n", longest));
    write("b", "other\n");
    write("c", endless);
    EXPECT_TRUE(land() == Lines({longest, "other"}));
    EXPECT_THAT(ledger.failures,
                ElementsAre(AllOf(HasSubstr(url("a")), HasSubstr("line 2,"), HasSubstr("max_record")),
                            HasSubstr("line 1,")));
    set("max_record", "2MB");
    EXPECT_TRUE(land() == Lines({longest + "y", "last", endless}));
  }
}

TEST_F(ReadingLines, CompressedFilesResumeInTheMiddle) {
  const Lines lines = numbered("line", 12'000);
  for (const std::string extension : {".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".ZST"}) {
    ledger.records.clear();
    write("log" + extension, compressed(extension, text_of(lines)));
    for (FakeTask run = task(); ledger.records.empty(); run.commit()) run.spout->next();
    EXPECT_LT(ledger.records.size(), lines.size());
    land();
    EXPECT_TRUE(landed() == lines) << extension;
  }
}

TEST_F(ReadingLines, NothingOfABrokenArchiveLandsUntilItIsWhole) {
  set("after", "delete");
  const Lines lines = numbered("line", 12'000);
  const std::string whole = compressed(".gz", text_of(lines));
  std::string damaged = whole;
  damaged[whole.size() - 6] ^= 1;
  write("cut.gz", whole.substr(0, whole.size() - 100));
  write("damaged.gz", damaged);
  write("good.gz", compressed(".gz", "good\n"));
  EXPECT_EQ(land(), Lines{"good"});
  EXPECT_THAT(ledger.failures,
              ElementsAre(AllOf(HasSubstr(url("cut.gz")), HasSubstr("cut off")), HasSubstr("damaged: ")));
  append("cut.gz", whole.substr(whole.size() - 100));
  EXPECT_TRUE(land() == lines);
  EXPECT_FALSE(exists("cut.gz"));
  EXPECT_TRUE(exists("damaged.gz"));
}

TEST_F(ReadingLines, UnderWatchACutOffArchiveIsAFailureOnlyOnceAbandoned) {
  set("watch", "true");
  write("a.gz", compressed(".gz", "line\n").substr(0, 15));
  land();
  EXPECT_EQ(ledger.failures, Lines{});
  make_old("a.gz", 1h);
  land();
  EXPECT_THAT(ledger.failures, ElementsAre(HasSubstr("cut off")));
}

TEST_F(ReadingLines, ABookmarkOfTheFirstReleaseIsReadAndWrittenAlike) {
  const Position stored{15, "2 0 15 1767225600000 3 4 2621181451 2621181451 2049:77:1767225599",
                        1767225601000};
  EXPECT_EQ(Bookmark::of(stored)->position(stored.time_ms), stored);
  write("log", "\xef\xbb\xbfone\r\n\xe9\r\nlast\nnew\n");
  ledger.positions[url("log")] = stored;
  EXPECT_EQ(land(), Lines{"new"});
  EXPECT_EQ(ledger.records.back().line, 4);
}

TEST_F(ReadingLines, WideTextSurvivesGrowthAtAnyByte) {
  set("watch", "true");
  set("encoding", "UTF-16");
  // The second line is U+0A41, U+4100, U+010A and U+1F600: among their bytes are those of a line feed.
  const std::string_view text =
      "\xff\xfe"
      "a\0\r\0\n\0\x41\x0a\0\x41\x0a\x01\x3d\xd8\0\xde\n\0\n\0z\0\n\0"sv;
  write("log", "");
  for (std::size_t at = 0; at < text.size(); ++at) {
    append("log", text.substr(at, 1));
    land();
  }
  EXPECT_EQ(landed(), Lines({"a", "\u0a41\u4100\u010a\U0001f600", "", "z"}));
  EXPECT_EQ(ledger.failures, Lines{});
  ledger.positions[url("log")] = source()->locate(url("log"), {}, "20");
  EXPECT_EQ(land(), Lines({"", "z"}));
  EXPECT_EQ(ledger.records.back().line, 4);
}

TEST_F(ReadingLines, AFileThatContradictsTheEncodingIsNamed) {
  set("encoding", "UTF-16");
  write("a", "\xef\xbb\xbfx\n");
  write("b", "plain text\n");
  write("c", "\0w\0i\0d\0e\0\n"sv);
  EXPECT_EQ(land(), Lines{"wide"});
  EXPECT_THAT(ledger.failures, ElementsAre(HasSubstr("it is UTF-8 text"), HasSubstr("no byte order mark")));
  for (const char* name : {"GBX", "UTF-7", "IBM037", ""}) {
    set("encoding", name);
    EXPECT_THROW(source(), Error) << name;
  }
}

TEST_F(ReadingLines, SeekGoesToTheStartOfALine) {
  write("log", "one\ntwo\nthree");
  const auto seek = [&](const char* where) {
    ledger.positions[url("log")] = source()->locate(url("log"), {}, where);
  };
  seek("4");
  EXPECT_EQ(land(), Lines({"two", "three"}));
  EXPECT_EQ(ledger.records.back().line, 3);
  seek("earliest");
  EXPECT_EQ(land(), Lines({"one", "two", "three"}));
  seek("latest");
  append("log", "\nfour\n");
  EXPECT_EQ(land(), Lines{"four"});
  EXPECT_THAT([&] { seek("6"); }, ThrowsMessage<Error>(HasSubstr("starts at byte 4")));
  EXPECT_THAT([&] { seek("99"); }, ThrowsMessage<Error>(HasSubstr("only 19 bytes")));
  EXPECT_THAT([&] { seek("noon"); }, ThrowsMessage<Error>(HasSubstr("earliest, latest")));
}

}  // namespace
}  // namespace outfall::files
