#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "base/times.h"
#include "codec/codecs.h"
#include "engine/testing/rig.h"
#include "sink/record_time.h"

namespace outfall {
namespace {

using namespace fixtures;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;
using testing::SizeIs;

// Fails the records that end in its `bad`, after it has written much.
class Picky : public RecordFormat {
 public:
  explicit Picky(const Setting& options) : bad_(options["bad"].text()) {}
  void write_header(const Stream&, Buffer& out) override { out.append("top\n"); }
  bool write(const Tuple& tuple, Buffer& out) override {
    out.append(tuple[0].text());
    if (tuple[0].text().ends_with(bad_)) {
      out.append(std::string(1 << 20, 'x'));
      throw Failure("not to my taste");
    }
    if (tuple[0].text() == "boom") throw std::logic_error("a bug");
    out.push_back('\n');
    return true;
  }

 private:
  std::string bad_;
};

struct ByKey : Partitioner {
  std::string_view partition(const Tuple& tuple, std::int64_t) override { return tuple["key"].text(); }
};

struct Fixed : FileNameFormat {
  explicit Fixed(const Setting& options) : name(options["name"].value) {}
  std::string next_name(const NewFile&) override { return name; }
  std::string name;
};

// As in Storm: each task of each run counts from the start.
struct Counting : FileNameFormat {
  std::string next_name(const NewFile& file) override { return std::to_string(++count) + file.extension; }
  int count = 0;
};

struct Pairs : RotationPolicy {
  [[nodiscard]] bool due(const FileProgress& file) const override { return file.records == 2; }
};

std::atomic<int> syncs_asked = 0;
struct Always : SyncPolicy {
  [[nodiscard]] bool due(const FileProgress&) const override { return ++syncs_asked > 0; }
};

struct Broken : RotationAction {
  void run(PublishedFile&) const override { throw std::logic_error("a bug"); }
};

struct Marked : Codec {
  explicit Marked(const Setting& options) : mark(options["mark"].text()) {}
  [[nodiscard]] std::string header() const override { return mark + '\n'; }
  void compress(std::string_view raw, Buffer& out) const override {
    if (mark == "boom") throw std::logic_error("a bug");
    out.append(raw);
  }
  [[nodiscard]] std::size_t chunk_size() const override { return 1 << 16; }
  [[nodiscard]] std::unique_ptr<Reader> decompress(std::unique_ptr<Reader> file) const override {
    return file;
  }
  std::string mark;
};

class Policies : public testing::Test, protected Rig {
 protected:
  Policies() {
    register_codecs(registry);
    registry.add_format<Picky>("picky", {{.name = "bad", .fallback = "!"}});
    registry.add_partitioner<ByKey>("by_key");
    registry.add_file_name<Fixed>("fixed", {{"name"}});
    registry.add_file_name<Counting>("counting");
    registry.add_rotation<Pairs>("pairs");
    registry.add_sync<Always>("always");
    registry.add_action<Broken>("broken");
    registry.add_codec<Marked>("marked", ".mk", {{.name = "mark", .fallback = "m"}});
  }
  Progress land(const std::vector<Record>& records, const Options& options, int tasks = 1) {
    source_ = std::make_shared<ListSource>(std::vector(1, records));
    topology.spouts = {{"in", source_}};
    topology.bolts = {
        {"lake", sink("lake", options), {{"in", "default", Grouping::fields, {"value"}}}, tasks}};
    return run();
  }

  std::shared_ptr<ListSource> source_;
};

TEST_F(Policies, EachKindIsChosenByNameWithItsOptions) {
  land({{"a", "x/y"}, {"b", "x/y"}, {"c", "x/y"}}, {{"format", "picky"},
                                                    {"partition", "by_key"},
                                                    {"file_name", "counting"},
                                                    {"rotate", "type=pairs"},
                                                    {"sync", "type=always,mode=hsync"},
                                                    {"codec", "type=marked,mark=hello"}});
  EXPECT_THAT(files("lake"), ElementsAre(Pair("x/y/1.txt.mk", ElementsAre("hello", "top", "a", "b")),
                                         Pair("x/y/2.txt.mk", ElementsAre("hello", "top", "c"))));
  EXPECT_EQ(syncs_asked, 2);
}

TEST_F(Policies, WrongChoicesAreRefused) {
  EXPECT_ERROR(sink("x", {{"format", "type=picky,bda=1"}}), usage, "did you mean 'bad'?");
  EXPECT_ERROR(sink("x", {{"rotate", "pears"}}), usage, "did you mean 'pairs'?");
  EXPECT_ERROR(sink("x", {{"rotate", "type=pairs,size=1"}}), usage, "'pairs' has no options");
  EXPECT_ERROR(sink("x", {{"codec", "marked"}, {"level", "1"}}), usage, "takes its options as");
  EXPECT_ERROR(sink("x", {{"time", "field=ts,format=%b %d"}}), usage, "a pattern with a year");
  registry.add_format<Picky>("csv");
  EXPECT_ERROR(sink("x", {{"format", "csv"}}), usage, "two types are named 'csv'");
}

TEST_F(Policies, AFailureRejectsTheTupleAndLeavesNothingOfIt) {
  topology.memory = 1 << 20;
  land({{"1!", "p"}, {"2", "p"}, {"3!", "p"}, {"4", "p"}, {"5!", "q"}, {"6"}},
       {{"format", "picky"}, {"partition", "by_key"}, {"file_name", "counting"}});
  EXPECT_THAT(files("lake"), ElementsAre(Pair("p/1.txt", ElementsAre("top", "2", "4"))));
  EXPECT_THAT(lines("state/rejected"), SizeIs(4));
}

TEST_F(Policies, AnUnsafePartitionIsRejected) {
  std::vector<Record> records{{"good", "a/b"}};
  for (const char* key : {"/a", "..", "a/../..", ".a", "a/_b", "a//b", "a/", "a:b", "a\nb", "\xff"}) {
    records.push_back({"bad", key});
  }
  records.push_back({"bad", std::string(256, 'x')});
  land(records, {{"partition", "by_key"}});
  EXPECT_THAT(lines("lake"), ElementsAre("good"));
  EXPECT_THAT(lines("state/rejected"),
              testing::AllOf(SizeIs(11), testing::Each(HasSubstr("partitioner 'by_key'"))));
}

TEST_F(Policies, AnUnsafeNameStopsTheRun) {
  for (const std::string name : {"/a", "..", "../a", "a/b", "_a", "", "a:b", "a.gz"}) {
    EXPECT_ERROR(land({{"a"}}, {{"file_name", "name=" + name + ",type=fixed"}}), failed,
                 "format 'fixed' of 'lake'");
  }
  EXPECT_THAT(files("lake"), SizeIs(0));
}

TEST_F(Policies, ATakenNameIsPassedOver) {
  const Options options{
      {"file_name", "counting"}, {"rotate", "pairs"}, {"on_rotate", "move=" + scratch / "done"}};
  land(numbered("r", 40), options, 3);
  land(numbered("r", 80), options, 3);
  EXPECT_EQ(lines("done"), values_of(*source_));
}

TEST_F(Policies, ARepeatedNameStopsTheRunBeforeItIsCommitted) {
  EXPECT_ERROR(land(numbered("r", 3), {{"file_name", "type=fixed,name=a"}, {"rotate", "pairs"}}), failed,
               "is taken");
  land(numbered("r", 3), {{"file_name", "type=fixed,name=a"}, {"codec", "gzip"}});
  EXPECT_THAT(files("lake"), ElementsAre(Key("a.gz")));
  EXPECT_EQ(lines("lake"), values_of(*source_));
}

TEST_F(Policies, AnExceptionNamesTheComponentAndLosesNothing) {
  EXPECT_ERROR(land({{"boom"}}, {{"format", "picky"}}), failed, "'lake' failed: a bug");
  EXPECT_ERROR(land({{"boom"}}, {{"codec", "type=marked,mark=boom"}}), failed, "'lake' failed: a bug");
  EXPECT_ERROR(land({{"boom"}}, {{"on_rotate", "broken"}}), failed,
               "action 'broken' of 'lake' failed: a bug");
  land({{"boom"}}, {});
  EXPECT_THAT(lines("lake"), ElementsAre("boom"));
}

RecordTime time_field(const std::string& format, const std::string& zone_name = "UTC") {
  Setting setting{.kind = Setting::Kind::map, .items = {Setting::of_text("field", "ts")}};
  if (!format.empty()) setting.items.push_back(Setting::of_text("format", format));
  cctz::time_zone zone;
  EXPECT_TRUE(cctz::load_time_zone(zone_name, &zone));
  return {setting, zone};
}

const Stream timed{.fields = {"ts"}};

std::string time_in(const Value& value, const std::string& format = "", const std::string& zone = "UTC") try {
  return show_time(time_field(format, zone).of({timed, &value, nullptr}, 0));
} catch (const Failure& failure) {
  return failure.what();
}

TEST(TimeField, ReadsEachFormat) {
  const std::string noon = "2026-03-01T12:00:00Z";
  for (const Value& value : std::initializer_list<Value>{
           "2026-03-01T12:00:00Z", "2026-03-01 12:00", "2026-03-01T20:00:00,5+0800", "2026-03-01T07:00-05",
           1772366400, 1772366400.5, "1772366400", "1772366400.25", 1772366400'000, 1772366400'000'000,
           1772366400'000'000'000}) {
    EXPECT_EQ(time_in(value), noon) << value.to_string();
  }
  EXPECT_EQ(time_in("2026-03-01", "iso", "Asia/Shanghai"), "2026-02-28T16:00:00Z");
  EXPECT_EQ(time_in(999999999, "epoch_seconds"), "2001-09-09T01:46:39Z");
  EXPECT_EQ(time_in("999999999000", "epoch_millis"), "2001-09-09T01:46:39Z");
  EXPECT_EQ(time_in("01/Mar/2026:13:00:00 +0100", "%d/%b/%Y:%H:%M:%S %z"), noon);
  EXPECT_EQ(time_in(2026030120, "%Y%m%d%H", "Asia/Shanghai"), noon);
  EXPECT_EQ(time_in("2026-03-01 12:00:00.123", "%F %T.%f"), noon);
}

TEST(TimeField, RejectsWhatIsNoTime) {
  for (const Value& value : std::initializer_list<Value>{{},
                                                         "",
                                                         "soon",
                                                         "nan",
                                                         true,
                                                         0,
                                                         -1,
                                                         20260301,
                                                         "2026-02-30",
                                                         "2026-03-01T24:00",
                                                         "2026-03-01T12",
                                                         "2026-03-01T12:00:61",
                                                         "2026-03-01T12:00:00+8",
                                                         "2026-03-01T12:00:00Zx",
                                                         1e300}) {
    for (const char* format : {"", "iso", "epoch_millis", "%d/%b/%Y"}) {
      EXPECT_THAT(time_in(value, format), HasSubstr("the time field 'ts'")) << value.to_string();
    }
  }
  EXPECT_THAT(time_in(1772366400, "epoch_millis"), HasSubstr("no likely time"));
  EXPECT_THAT(time_in(1772366400'000, "epoch_seconds"), HasSubstr("no likely time"));
}

TEST(TimeField, AgreesWithCctzThroughAChangeOfClocks) {
  cctz::time_zone zone;
  ASSERT_TRUE(cctz::load_time_zone("Australia/Lord_Howe", &zone));
  RecordTime time = time_field("", zone.name());
  std::mt19937_64 random(1);
  std::int64_t time_ms = *parse_time("2026-10-03T12:00:00Z");
  for (int i = 0; i < 5000; ++i, time_ms += static_cast<int>(random() % 40'000) - 10'000) {
    const char* format = random() % 2 == 0 ? "%Y-%m-%dT%H:%M:%E3S%Ez" : "%Y-%m-%d %H:%M:%E6S";
    const std::string text = cctz::format(format, cctz::time_point<Duration>(Duration(time_ms)), zone);
    const Value value(text);
    ASSERT_EQ(time.of({timed, &value, nullptr}, 0), time_ms) << text;
  }
}

}  // namespace
}  // namespace outfall
