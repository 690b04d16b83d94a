#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "base/checksum.h"
#include "base/text.h"
#include "base/times.h"
#include "codec/codecs.h"
#include "engine/testing/rig.h"
#include "ledger/status.h"
#include "sink/partitioner.h"

namespace outfall {
namespace {

using namespace fixtures;
using testing::ElementsAre;
using testing::Pair;
using testing::SizeIs;

std::string partition_of(const std::string& text, std::optional<std::string_view> key,
                         std::int64_t time_ms = 0, const std::string& zone_name = "UTC") {
  cctz::time_zone zone;
  EXPECT_TRUE(cctz::load_time_zone(zone_name, &zone));
  Registry registry;
  register_partitioners(registry);
  const Setting sink{.kind = Setting::Kind::map, .items = {Setting::of_text("time_zone", zone_name)}};
  const Setting given = Setting::of_text("partition", text);
  const bool named = text == "day" || text == "hour";
  const auto partitioner = named ? find_type(registry.partitioners, given).make({}, sink)
                                 : std::make_unique<TemplatePartitioner>(PathTemplate(given, text, zone));
  const Stream stream{.fields = {"key"}};
  const Value value = key ? Value(*key) : Value();
  return std::string(partitioner->partition({stream, &value, nullptr}, time_ms));
}

TEST(Partitioner, NamesValuesAsHiveDoes) {
  EXPECT_EQ(partition_of("k={key}", "a/b:c=d é+"), "k=a%2Fb%3Ac%3Dd é+");
  EXPECT_EQ(partition_of("k={key}", ".."), "k=..");
  EXPECT_EQ(partition_of("k={key}", ""), "k=__HIVE_DEFAULT_PARTITION__");
  EXPECT_EQ(partition_of("k={key}", std::nullopt), "k=__HIVE_DEFAULT_PARTITION__");
  EXPECT_EQ(partition_of("{key}", ".."), "%2E.");
  EXPECT_EQ(partition_of("{key}/%Y", "%Y"), "%25Y/1970");
}

RC_GTEST_PROP(Partitioner, AnyValueMakesOneVisibleNameOfItsOwn, (const std::string& piece)) {
  std::string value = piece + "x";
  for (int i = *rc::gen::inRange(0, 5); i > 0; --i) value += value;
  const std::string name = partition_of("{key}", value);
  RC_ASSERT(name.size() <= 255U && !is_hidden(name) && is_utf8(name));
  RC_ASSERT(name.find_first_of(std::string_view("/:\0", 3)) == std::string::npos);
  RC_ASSERT(name != partition_of("{key}", value + "y"));
}

TEST(Partitioner, FollowsTheZoneAcrossItsChanges) {
  EXPECT_EQ(partition_of("hour", "", *parse_time("2026-03-08T06:59:59Z"), "America/New_York"),
            "dt=2026-03-08/ht=01");
  EXPECT_EQ(partition_of("hour", "", *parse_time("2026-03-08T07:00:00Z"), "America/New_York"),
            "dt=2026-03-08/ht=03");
  EXPECT_EQ(partition_of("day", "", *parse_time("2026-01-01T18:15:00Z"), "Asia/Kathmandu"), "dt=2026-01-02");
}

TEST(Partitioner, ItsCacheNeverChangesTheAnswer) {
  std::mt19937_64 random(1);
  for (const char* text : {"%d/%H", "%H/%M", "%S"}) {
    for (const char* zone_name : {"UTC", "Asia/Kathmandu"}) {
      cctz::time_zone zone;
      ASSERT_TRUE(cctz::load_time_zone(zone_name, &zone));
      const PathTemplate path({}, text, zone);
      TemplatePartitioner partitioner(path);
      for (std::int64_t time_ms = -4'000'000; time_ms < 8'000'000;
           time_ms += static_cast<int>(random() % 9000) - 3000) {
        ASSERT_EQ(partitioner.partition({{}, nullptr, nullptr}, time_ms), path.texts_at(time_ms)[0])
            << time_ms;
      }
    }
  }
}

class SinkTest : public testing::Test, protected Rig {
 protected:
  SinkTest() { register_codecs(registry); }
  Progress land(const std::vector<Record>& records, const Options& options) {
    source_ = std::make_shared<ListSource>(std::vector(1, records));
    topology.spouts = {{"in", source_}};
    topology.bolts = {{"lake", sink("lake", options), {{"in"}}}};
    return run();
  }
  static std::vector<Record> varied(std::size_t count, std::size_t keys) {
    std::mt19937_64 random(count);
    std::vector<Record> records(count);
    for (Record& record : records) {
      record = {"GET /page/" + std::to_string(random()) + " 200 and some more words",
                std::to_string(random() % keys)};
    }
    return records;
  }

  std::shared_ptr<ListSource> source_;
};

TEST_F(SinkTest, NumbersFilesOfTenRecords) {
  land(numbered("r", 25), {{"rotate", "records=10"}, {"file_name", "{sequence}.txt"}, {"codec", "gzip"}});
  EXPECT_THAT(files("lake"), ElementsAre(Pair("1.txt.gz", SizeIs(10)), Pair("2.txt.gz", SizeIs(10)),
                                         Pair("3.txt.gz", SizeIs(5))));
}

TEST_F(SinkTest, RotatesByStoredSize) {
  land(varied(100'000, 1), {{"rotate", "size=200KB"}, {"codec", "zstd"}});
  EXPECT_EQ(lines("lake"), values_of(*source_));
  std::vector<FileInfo> landed = scratch.store->list(scratch / "lake");
  ASSERT_GT(landed.size(), 4);
  for (const FileInfo& file : std::span(landed).subspan(1, landed.size() - 2)) {
    EXPECT_GE(file.size, 200 << 10);
    EXPECT_LT(file.size, 210 << 10);
  }
}

TEST_F(SinkTest, MorePartitionsThanConnectionsOrMemoryStillGiveOneFileEach) {
  topology.memory = 1 << 20;
  land(varied(60'000, 100), {{"partition", "k={key}"}, {"max_open_files", "3"}, {"codec", "snappy"}});
  EXPECT_EQ(lines("lake"), values_of(*source_));
  EXPECT_THAT(files("lake"), SizeIs(100));
}

TEST_F(SinkTest, TheLedgerHasEachFilesLengthAndChecksum) {
  land(varied(20'000, 3), {{"partition", "{key}"}, {"codec", "lz4"}});
  const auto outputs = read_status(open_store(topology.state)).state.unfinished.begin()->second;
  ASSERT_THAT(outputs, SizeIs(3));
  for (const Output& output : outputs) {
    const std::string bytes = read_file(*scratch.store, scratch / ("lake/" + output.name));
    EXPECT_EQ(output.length, bytes.size());
    EXPECT_EQ(output.crc32c, crc32c(bytes));
    EXPECT_EQ(output.records, files("lake").at(output.name).size());
  }
}

TEST_F(SinkTest, OneRecordIsOneLine) {
  const Progress progress =
      land({{"a\nb"}, {"c\rd"}, {"ends\n"}, {""}, {std::nullopt}, {"\x01\n\x02"}, {"\xff"}}, {});
  EXPECT_THAT(files("lake").begin()->second, ElementsAre("a\\nb", "c\\rd", "ends", "", "\xff"));
  EXPECT_THAT(progress.counts,
              ElementsAre(Pair("records with line breaks escaped", 2), Pair("tombstones skipped", 1)));
  EXPECT_THAT(lines("state/rejected"), ElementsAre(testing::HasSubstr("format: sequence")));
}

TEST_F(SinkTest, TombstonesAloneMakeNoFile) {
  EXPECT_EQ(land({{std::nullopt}, {std::nullopt}}, {{"file_name", "{sequence}"}}).records, 2);
  EXPECT_THAT(files("lake"), testing::IsEmpty());
}

TEST_F(SinkTest, RefusesOptionsThatWouldGoWrong) {
  EXPECT_ERROR(sink("x", {{"file_name", "{host}-{timestamp}.txt"}}), usage, "names can collide");
  EXPECT_ERROR(sink("x", {{"file_name", "{task}{rotation}.txt"}}), usage, "names can collide");
  EXPECT_ERROR(sink("x", {{"file_name", "{sequence}.gz"}}), usage, "take it for a gzip file");
  EXPECT_ERROR(sink("x", {{"file_name", "_{sequence}"}}), usage, "hidden");
  EXPECT_ERROR(sink("x", {{"file_name", "{sequnce}"}}), usage, "did you mean 'sequence'?");
  EXPECT_ERROR(sink("x", {{"partition", "../%Y"}}), usage, "hidden");
  EXPECT_ERROR(sink("x", {{"partition", "/%Y"}}), usage, "relative path");
  EXPECT_ERROR(sink("x", {{"partition", "%H:%M"}}), usage, "colon");
  EXPECT_ERROR(sink("x", {{"partition", "hourly"}}), usage, "did you mean 'hour'?");
  EXPECT_ERROR(sink("x", {{"time_zone", "Mars/Olympus"}}), usage, "unknown time zone");
  EXPECT_ERROR(sink("x", {{"rotate", "evry=1m"}}), usage, "did you mean 'every'?");
  EXPECT_ERROR(sink("x", {{"level", "3"}}), usage, "needs a codec");
}

}  // namespace
}  // namespace outfall
