#include "base/text.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

namespace outfall {
namespace {

TEST(Text, TrimAndLowerCaseLeaveOtherBytesAlone) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(lower_case("AZ@[É"), "az@[É");
}

TEST(Text, JoinUndoesSplit) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::element('a', 'b', ','));
    RC_ASSERT(std::ssize(split(text, ',')) == std::ranges::count(text, ',') + 1);
    RC_ASSERT(join(split(text, ','), ",") == text);
  }));
}

TEST(Text, AnIntegerIsTheWholeText) {
  EXPECT_TRUE(
      rc::check([](std::int64_t number) { RC_ASSERT(parse_integer(std::to_string(number)) == number); }));
  for (const char* wrong : {"", " 1", "1 ", "1.0", "0x10", "9223372036854775808"}) {
    EXPECT_EQ(parse_integer(wrong), std::nullopt) << wrong;
  }
}

TEST(Text, Utf8) {
  EXPECT_TRUE(is_utf8(""));
  EXPECT_TRUE(is_utf8("北京 é 🌊"));
  for (const char* wrong : {"\xE5\x8C", "\xC0\xAF", "\xED\xA0\x80", "\xFF"}) EXPECT_FALSE(is_utf8(wrong));
}

TEST(Text, SuggestsTheNearestWordOrAll) {
  const std::vector<std::string> known{"codec", "partition", "parallelism"};
  EXPECT_EQ(suggest("CODEC", known), "did you mean 'codec'?");
  EXPECT_EQ(suggest("zzzzzz", known), "expected one of: codec, partition, parallelism");
  EXPECT_TRUE(rc::check([&] {
    const std::string word = *rc::gen::elementOf(known);
    const std::string typed = std::string(word).replace(*rc::gen::inRange<std::size_t>(0, word.size()),
                                                        *rc::gen::element(0, 1), *rc::gen::element("", "x"));
    RC_ASSERT(suggest(typed, known) == "did you mean '" + word + "'?");
  }));
}

TEST(Text, SizesAndCounts) {
  EXPECT_EQ(show_size(1023), "1023 B");
  EXPECT_EQ(show_size(1024), "1.0 KB");
  EXPECT_EQ(show_size(3ULL << 29), "1.5 GB");
  EXPECT_EQ(show_size(1ULL << 50), "1024.0 TB");
  EXPECT_EQ(show_count(0), "0");
  EXPECT_EQ(show_count(999), "999");
  EXPECT_EQ(show_count(123456789), "123,456,789");
}

}  // namespace
}  // namespace outfall
