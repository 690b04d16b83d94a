#include "config/yaml.h"

#include <fmt/core.h>
#include <rapidcheck.h>

#include "config/testing/settings.h"

namespace outfall {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Setting parse(std::string_view text) { return parse_yaml_file(text, "t.yaml"); }
std::string refused(std::string_view text) {
  return refusal([&] { return parse(text); });
}

TEST(Yaml, ScalarsStayText) {
  EXPECT_EQ(show(parse("a: 00123\nb: [no, 1e3, 'null', null]\nc:\nd: {e: \"x\\ty\"}\n")),
            "{a: '00123', b: ['no', '1e3', 'null', ~], c: ~, d: {e: 'x\ty'}}");
  EXPECT_EQ(show(parse("a: |\n  one\n  two\n")), "{a: 'one\ntwo\n'}");
  EXPECT_EQ(show(parse("# nothing\n")), "~");
}

TEST(Yaml, ValuesKnowTheirLine) {
  const Setting root = parse("# note\nrotate:\n  size: 1\ntopics:\n  - a\n  - b\n");
  EXPECT_EQ(root.where, "t.yaml");
  EXPECT_EQ(root["rotate"].where, "t.yaml:2: rotate");
  EXPECT_EQ(root["rotate"]["size"].where, "t.yaml:3: size");
  EXPECT_EQ(root["topics"].items[1].where, "t.yaml:6: topics");
}

TEST(Yaml, ReadsWhatWindowsEditorsSave) {
  const Setting root = parse(
      "\xEF\xBB\xBF"
      "a: x\r\n\r\nb:\r\n  c: \"y\"\r\n");
  EXPECT_EQ(show(root), "{a: 'x', b: {c: 'y'}}");
  EXPECT_EQ(root["b"]["c"].where, "t.yaml:4: c");
  EXPECT_EQ(refused(std::string("\xFF\xFE"
                                "a\0:\0",
                                6)),
            "t.yaml:1: is not UTF-8 text; save it as UTF-8");
}

TEST(Yaml, AliasesAndMergesCopy) {
  EXPECT_EQ(show(parse("a: &x {p: 1, q: 2}\nb: *x\nc: {q: 3, <<: *x}\n")),
            "{a: {p: '1', q: '2'}, b: {p: '1', q: '2'}, c: {q: '3', p: '1'}}");
}

TEST(Yaml, CommonSlipsAreNamedWithTheirLine) {
  EXPECT_EQ(refused("a: 1\nb: 2\na: 3\n"), "t.yaml:3: a: is given twice");
  EXPECT_EQ(refused("a:\n\tb: 1\n"), "t.yaml:2: is indented with a tab; YAML needs spaces");
  EXPECT_THAT(refused("a: 1\n---\nb: 2\n"), StartsWith("t.yaml:2: more follows"));
  EXPECT_THAT(refused("a: \"open\nb: 2\n"), HasSubstr("is not valid YAML"));
  EXPECT_THAT(refused("a: &x [*x]\n"), HasSubstr("an alias stands inside"));
  EXPECT_THAT(refused("a: *x\n"), StartsWith("t.yaml:1: is not valid YAML"));
  for (const char* value : {"{topic}", "{sequence}.txt", "%Y/%m", "{url: ${dest}}", "!word", "{{ x }}"}) {
    EXPECT_THAT(refused(fmt::format("a: 1\nb: {}\n", value)),
                AllOf(StartsWith("t.yaml:2: "), HasSubstr("quote")));
  }
}

TEST(Yaml, NestingAndExpansionAreBounded) {
  EXPECT_NO_THROW((void)parse(std::string(32, '[') + std::string(32, ']')));
  EXPECT_THAT(refused(std::string(50'000, '[') + std::string(50'000, ']')),
              HasSubstr("nested more than 32 deep"));
  std::string bomb = "a0: &a0 x\n";
  for (int n = 1; n < 30; ++n) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", n, n - 1);
  EXPECT_THAT(refused(bomb), HasSubstr("expand to more than 16.0 MB"));
}

TEST(Yaml, AnyTextIsReadOrRefusedWithItsLine) {
  const std::vector<std::string> pieces{"a",  "b: ", "- ", "\n", "  ", "[",  "]", "{",   "}",    ",", "&x ",
                                        "*x", "\"",  "'",  "|",  "? ", "\r", "#", "---", "<<: ", "%", "\\"};
  EXPECT_TRUE(rc::check([&] {
    const std::string text =
        join(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)), "");
    try {
      RC_ASSERT(parse(text).where == "t.yaml");
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == Error::Kind::usage);
      RC_ASSERT(std::string_view(error.what()).starts_with("t.yaml:"));
    }
  }));
}

}  // namespace
}  // namespace outfall
