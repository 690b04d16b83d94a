#include "import/properties.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "config/testing/settings.h"
#include "config/yaml.h"
#include "import/draft.h"

namespace outfall::importing {
namespace {

std::string read(std::string_view text) { return show(parse_properties(text, "f")); }

TEST(Properties, AreReadAsJavaDoes) {
  EXPECT_EQ(read("a=1\nb : 2\r\n  c\t3 \rd\n! e=5\n# f=6\\\ng==\n"),
            "{a: '1', b: '2', c: '3 ', d: '', g: '='}");
  EXPECT_EQ(read("a = x \\\r\n   # y\\\\\nb=2\\"), "{a: 'x # y\\', b: '2'}");
  EXPECT_EQ(read("a\\ b\\=c=\\d\\t\\u00e9\\u4e2d\\ud83d\\ude00"), "{a b=c: 'd\té中😀'}");
  EXPECT_EQ(read("\xef\xbb\xbf"
                 "a=1\n# caf\xe9\nb=2\na=3"),
            "{a: '3', b: '2'}");
}

TEST(Properties, KnowTheirLines) {
  EXPECT_EQ(parse_properties("a=\\\r\n1\r\rb=2", "f")["b"].where, "f:4: b");
  EXPECT_THAT(refusal([] { return read("\na=c:\\users"); }), testing::StartsWith("f:2: \\u needs four"));
  EXPECT_THAT(refusal([] { return read("a=caf\xe9"); }), testing::StartsWith("f:1: is not UTF-8"));
}

RC_GTEST_PROP(Draft, PrintsAnyTextSoThatItIsReadBack, ()) {
  const auto any_text = rc::gen::container<std::string>(
      rc::gen::elementOf(std::string("a1 -:#'\"\\{}[],%$&*!|>?~.\n\r\t\x01")));
  const std::string text = *any_text;
  Draft draft;
  draft.top.comments = {text};
  draft.check({}, text);
  draft.top.add("plain", text, text).add(map_at({}, "map", {list_at({}, "k" + text, {text, "null"})}));
  const Setting document = parse_yaml_file(draft.yaml(), "f");
  RC_ASSERT(document["plain"].text() == text);
  RC_ASSERT(show(document["map"]) == show(draft.top["map"]));
}

}  // namespace
}  // namespace outfall::importing
