#include "config/variables.h"

#include <rapidcheck.h>

#include <cstdlib>
#include <fstream>

#include "config/testing/settings.h"
#include "outfall/log.h"

namespace outfall {
namespace {

using testing::HasSubstr;

std::string expand(const std::string& text, const std::vector<std::string>& assignments = {}) {
  Setting tree{.kind = Setting::Kind::list, .items = {Setting::of_text("url", text, "t.yaml:3: url")}};
  substitute_variables(tree, assignments);
  return tree.items[0].value;
}

std::string refused(const std::string& text, const std::vector<std::string>& assignments = {}) {
  return refusal([&] { return expand(text, assignments); });
}

TEST(Variables, ComeFromFlagsAndTheEnvironment) {
  setenv("OUTFALL_TEST_CITY", "oslo", 1);
  EXPECT_EQ(expand("${a}/${env:OUTFALL_TEST_CITY}/${a}${b}", {"a=x=y", "b="}), "x=y/oslo/x=y");
  EXPECT_EQ(expand("$${a} $a {a} $$ ^x$"), "${a} $a {a} $$ ^x$");
}

TEST(Variables, AFileLosesItsLineEndAndIsSecret) {
  const std::string path = testing::TempDir() + "outfall-variable-" + std::to_string(getpid());
  std::ofstream(path) << "from a file\r\n";
  EXPECT_EQ(expand("<${file:" + path + "}>"), "<from a file>");
  EXPECT_EQ(log::redact("<from a file>"), "<***>");
  std::ofstream(path) << std::string(300'000, 'x');
  EXPECT_THAT(refused("${file:" + path + "}"), HasSubstr("over the limit of 256.0 KB"));
  std::remove(path.c_str());
  EXPECT_EQ(refused("${file:" + path + "}"),
            "t.yaml:3: url: cannot read " + path + ": No such file or directory");
}

TEST(Variables, Refusals) {
  EXPECT_EQ(refused("${dest}"), "t.yaml:3: url: ${dest} has no value; add --set dest=VALUE");
  EXPECT_EQ(refused("${dest}", {"dset=x"}), "--set dset: the topology has no ${dset}; did you mean 'dest'?");
  EXPECT_EQ(refused("x", {"a=1"}), "--set a: the topology has no ${a}");
  EXPECT_EQ(refused("${a}", {"a=1", "a=2"}), "--set a: is given twice");
  EXPECT_EQ(refused("${a}", {"a"}), "--set: expected NAME=VALUE");
  EXPECT_THAT(refused("${env:OUTFALL_TEST_UNSET}"), HasSubstr("OUTFALL_TEST_UNSET is not set"));
  EXPECT_THAT(refused("${vault:x}"), HasSubstr("is none of"));
  EXPECT_THAT(refused("${a"), HasSubstr("closing }"));
  EXPECT_THAT(refused(join(std::vector<std::string>(200, "${a}"), ""), {"a=" + std::string(100'000, 'x')}),
              HasSubstr("expand to more than"));
}

TEST(Variables, AValueIsPutInAsItIs) {
  const std::vector<std::string> pieces{"${a}", "$${", "${env:HOME}", ": ", "\n", "[", "'", "x"};
  EXPECT_TRUE(rc::check([&] {
    const std::string value =
        join(*rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)), "");
    RC_ASSERT(expand("<${a}${a}>", {"a=" + value}) == "<" + value + value + ">");
  }));
}

}  // namespace
}  // namespace outfall
