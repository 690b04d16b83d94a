#include "outfall/options.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "outfall/error.h"

namespace outfall {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StrEq;
using testing::ThrowsMessage;

Setting text(const std::string& value) { return Setting::of_text("key", value, "here"); }
Setting map(std::vector<Setting> entries) {
  return {.kind = Setting::Kind::map, .where = "map", .items = std::move(entries)};
}

TEST(Setting, SizesArePowersOf1024) {
  EXPECT_EQ(text("100").size(), 100);
  EXPECT_EQ(text("128MB").size(), 128 << 20);
  EXPECT_EQ(text(" 1.5 gib ").size(), 3 << 29);
  EXPECT_EQ(text("2T").size(), 2ULL << 40);
  for (const char* wrong :
       {"", "MB", "0", "-1KB", "1 000", "1,000", "1e3", "inf", "nan", "5XB", "9999999TB"}) {
    EXPECT_THAT([&] { return text(wrong).size(); }, ThrowsMessage<Error>(HasSubstr("is not a size")))
        << wrong;
  }
}

TEST(Setting, DurationsNeedAUnit) {
  EXPECT_EQ(text("0").duration(), Duration(0));
  EXPECT_EQ(text("1.5s").duration(), Duration(1500));
  EXPECT_EQ(text("1h 30min").duration(), std::chrono::minutes(90));
  for (const char* wrong : {"", "5", "1m30", "-1s", "s", "1y", "9999999d"}) {
    EXPECT_THAT([&] { return text(wrong).duration(); }, ThrowsMessage<Error>(HasSubstr("is not a duration")))
        << wrong;
  }
}

TEST(Setting, ADurationIsTheSumOfItsParts) {
  EXPECT_TRUE(rc::check([](std::uint8_t hours, std::uint8_t minutes, std::uint16_t ms) {
    const auto written = fmt::format("{}h{}m{}s{}ms", hours, minutes, ms / 1000, ms % 1000);
    RC_ASSERT(text(written).duration().count() == (hours * 60 + minutes) * 60'000 + ms);
  }));
}

TEST(Setting, AnIntegerIsAcceptedOnlyInItsRange) {
  EXPECT_TRUE(rc::check([](std::int64_t number, std::int64_t least, std::int64_t most) {
    const Setting setting = text(std::to_string(number));
    if (least <= number && number <= most) {
      RC_ASSERT(setting.integer(least, most) == number);
    } else {
      RC_ASSERT_THROWS_AS((void)setting.integer(least, most), Error);
    }
  }));
}

TEST(Setting, WordsAreInAnyLetterCase) {
  EXPECT_TRUE(text("Yes").flag());
  EXPECT_FALSE(text("off").flag());
  EXPECT_FALSE(Setting().flag());
  EXPECT_EQ(text("ZSTD").choice({"gzip", "zstd"}), 1);
  EXPECT_THAT(
      [] {
        return text("gzp").choice({"gzip", "zstd"});
      },
      ThrowsMessage<Error>(StrEq("here: unknown value 'gzp'; did you mean 'gzip'?")));
}

TEST(Setting, OneValueIsAListOfOneButNoMap) {
  EXPECT_THAT(text("a").texts(), ElementsAre("a"));
  EXPECT_THAT(Setting().texts(), ElementsAre());
  EXPECT_FALSE(Setting()["any"]);
  EXPECT_THAT([] { return text("a").entries().size(); },
              ThrowsMessage<Error>(StrEq("here: expected keys with values")));
  EXPECT_THAT([] { return map({}).text(); }, ThrowsMessage<Error>(StrEq("map: expected one plain value")));
}

TEST(ApplyOptions, FillsInDefaultsAndRefusesTheRest) {
  const std::vector<Option> declared{{.name = "url", .help = "Where", .required = true},
                                     {.name = "codec", .fallback = "none"},
                                     {.name = "level"}};
  const Setting url = Setting::of_text("url", "/d");
  const Setting applied = apply_options(map({url}), declared);
  EXPECT_EQ(applied["url"].text(), "/d");
  EXPECT_EQ(applied["codec"].text(), "none");
  EXPECT_FALSE(applied["level"]);

  const auto applying = [&](const std::vector<Setting>& entries) {
    return [&declared, entries] { return apply_options(map(entries), declared); };
  };
  EXPECT_THAT(applying({}), ThrowsMessage<Error>(StrEq("map: needs 'url' (Where)")));
  EXPECT_THAT(applying({url, url}), ThrowsMessage<Error>(StrEq("url: is given twice")));
  EXPECT_THAT(applying({url, Setting::of_text("codek", "x")}),
              ThrowsMessage<Error>(HasSubstr("did you mean 'codec'?")));
}

}  // namespace
}  // namespace outfall
