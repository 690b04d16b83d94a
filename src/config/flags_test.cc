#include "config/flags.h"

#include <rapidcheck.h>

#include "config/testing/settings.h"
#include "outfall/log.h"

namespace outfall {
namespace {

using Shape = Option::Shape;

Setting flag(Shape shape, const std::vector<std::string>& texts) {
  return read_flag({"my_flag", shape}, texts);
}
std::string refused(Shape shape, const std::vector<std::string>& texts) {
  return refusal([&] { return flag(shape, texts); });
}

TEST(Flags, TextIsNeverTakenApart) {
  const Setting setting = flag(Shape::text, {"{topic}/a=b,c=d"});
  EXPECT_EQ(show(setting), "'{topic}/a=b,c=d'");
  EXPECT_EQ(setting.key, "my_flag");
  EXPECT_EQ(setting.where, "--my-flag");
}

TEST(Flags, Maps) {
  EXPECT_EQ(show(flag(Shape::map, {"size=128MB, every=10m"})), "{size: '128MB', every: '10m'}");
  EXPECT_EQ(show(flag(Shape::map, {"a=x=y,b=1,2,,3,c="})), "{a: 'x=y', b: '1,2,,3', c: ''}");
  EXPECT_EQ(show(flag(Shape::map, {"never"})), "'never'");
  EXPECT_EQ(show(flag(Shape::map, {"{a: [x, y]}"})), "{a: ['x', 'y']}");
  EXPECT_EQ(flag(Shape::map, {"a=1"})["a"].where, "--my-flag: a");
  EXPECT_EQ(flag(Shape::map, {"{a: 1}"})["a"].where, "--my-flag: a");
}

TEST(Flags, RepeatsAddUp) {
  EXPECT_EQ(show(flag(Shape::list, {"a, b", "c"})), "['a', 'b', 'c']");
  EXPECT_EQ(show(flag(Shape::map, {"a=1", "{b: 2}"})), "{a: '1', b: '2'}");
  EXPECT_EQ(show(flag(Shape::maps, {"log", "move=/x", "{command: [touch, x]}", "[p, q]"})),
            "['log', {move: '/x'}, {command: ['touch', 'x']}, 'p', 'q']");
}

TEST(Flags, Refusals) {
  EXPECT_EQ(refused(Shape::text, {"a", "b"}), "--my-flag: is given twice");
  EXPECT_EQ(refused(Shape::map, {"never", "a=1"}), "--my-flag: is given twice");
  EXPECT_EQ(refused(Shape::map, {"a=1,a=2"}), "--my-flag: a: is given twice");
  EXPECT_EQ(refused(Shape::map, {"word,a=1"}), "--my-flag: expected key=value,key=value");
  EXPECT_EQ(refused(Shape::map, {"=1"}), "--my-flag: expected key=value,key=value");
  EXPECT_THAT(refused(Shape::map, {"{a: [1}"}), testing::StartsWith("--my-flag: is not valid YAML"));
}

TEST(Flags, SecretsAreHidden) {
  (void)flag(Shape::map, {"sasl.username=flag-user,sasl.password=flag-secret"});
  EXPECT_EQ(log::redact("flag-user flag-secret"), "flag-user ***");
}

TEST(Flags, AMapSurvivesBeingWrittenAsAFlag) {
  const auto text_of = [](const std::string& letters) {
    return rc::gen::container<std::string>(rc::gen::elementOf(letters));
  };
  EXPECT_TRUE(rc::check([&] {
    // A value may hold = before its first comma, and commas after.
    const auto value = rc::gen::apply(std::plus<>(), text_of("ab=:{ "), text_of("ab,:["));
    const auto map = *rc::gen::nonEmpty(
        rc::gen::container<std::map<std::string, std::string>>(rc::gen::nonEmpty(text_of("xyz._")), value));
    std::vector<std::string> pieces;
    pieces.reserve(map.size());
    for (const auto& [key, text] : map) pieces.push_back(join({key, text}, "="));
    RC_ASSERT(show(flag(Shape::map, {join(pieces, ",")})) == show(Setting::of_address({"", map})));
  }));
}

}  // namespace
}  // namespace outfall
