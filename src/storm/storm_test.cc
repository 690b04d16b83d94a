#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <fstream>

#include "config/yaml.h"
#include "library/built_in.h"
#include "outfall/error.h"
#include "storm/job.h"
#include "storm/notices.h"
#include "storm/paths.h"
#include "storm/preview.h"

namespace outfall::storm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

RC_GTEST_PROP(Job, SurvivesAnyBytes, (const std::string& file, const std::vector<std::string>& values)) {
  const Job job = Job::decode(Job{"/home", file, {{"set", values}}, true}.encode());
  RC_ASSERT(job.file == file);
  RC_ASSERT(job.flags.at("set") == values);
}

TEST(Notices, FindTheCauseInAStackTrace) {
  EXPECT_EQ(cause_in("java.lang.Exception: Shell Process Exception: no disk\n\tat a.b(C.java:1)\n"),
            "no disk");
  EXPECT_EQ(
      cause_in(
          "java.lang.RuntimeException: org.apache.storm.multilang.NoOutputException: Pipe to subprocess "
          "seems to be broken! No output read.\nSerializer Exception:\nsh: no tar\n\n\n\tat a.b(C.java:1)"),
      "the process could not start: sh: no tar");
  EXPECT_EQ(cause_in("java.io.IOException: two\nlines\n\tat a.b(C.java:1)"),
            "java.io.IOException: two lines");
}

Preview preview_of(const std::string& spout, const std::string& sink) {
  static Registry registry = built_in_parts();
  const std::string text =
      "name: t\nspouts:\n  in:\n    " + spout + "\nbolts:\n  out:\n    input: in\n    " + sink;
  return preview(parse_yaml_file(text, "t.yaml"), "t.yaml", {}, registry, [](const Topology&) {});
}

const std::string unknown_source = "{type: files, url: '${env:UNSET_FTP}/x', claims: '${file:/no/redis}'}";
const std::string unknown_lake = "type: files\n    url: ${env:UNSET_LAKE}\n    ";

TEST(Preview, ChecksAllButTheWorkersVariables) {
  EXPECT_TRUE(
      preview_of(unknown_source, unknown_lake + "rotate: {every: '${env:T}', size: '${env:S}'}").topology);
  EXPECT_THAT([] { return preview_of(unknown_source, unknown_lake + "codec: zstdd"); },
              ThrowsMessage<Error>(HasSubstr("did you mean 'zstd'?")));
}

TEST(Preview, LeavesWhatItCannotGuessToTheWorkers) {
  const Preview result = preview_of(unknown_source, unknown_lake + "codec: ${env:CODEC}");
  EXPECT_EQ(result.name, "t");
  EXPECT_FALSE(result.topology);
}

TEST(Preview, TakesAnOptionThatFitsOnlySomeUrls) {
  EXPECT_NO_THROW(
      static_cast<void>(preview_of("{type: files, url: '${env:SFTP}', ssh: {key: /k}}", unknown_lake)));
}

TEST(Places, LocalDataNeedsLeave) {
  const auto check = [](const std::string& bolt, bool may_use_local_disk) {
    return [=] {
      check_data_places(parse_yaml_file("bolts: {out: " + bolt + "}", "t.yaml"), may_use_local_disk);
    };
  };
  EXPECT_NO_THROW(check("{type: files, url: 'hdfs://namenode/lake'}", false)());
  EXPECT_NO_THROW(check("{type: files, url: /lake}", true)());
  for (const char* local : {"{type: files, url: /lake}", "{type: sql, url: 'sqlite:///a.db'}"}) {
    EXPECT_THAT(check(local, false), ThrowsMessage<Error>(HasSubstr("--shared-disk")));
  }
  EXPECT_THAT(check("{type: files, url: /lake, on_rotate: [{move: done}]}", true),
              ThrowsMessage<Error>(HasSubstr("which Storm deletes")));
}

TEST(Shipping, TakesScriptsWithTheirModulesAndNoOtherNeighbour) {
  const std::string root = testing::TempDir() + "shipping-" + std::to_string(getpid());
  for (const char* name :
       {"/a.py", "/b.py", "/words.txt", "/secret", "/key", "/pkg/__init__.py", "/lake/c.py"}) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name).close();
  }
  const Setting document = parse_yaml_file(
      "bolts: {b: {type: shell, command: [/bin/sh, a.py, words.txt, " + root + "/key]}}", "t.yaml");

  EXPECT_THAT(files_to_ship(document, root + "/t.yaml", {}),
              ElementsAre(root + "/a.py", root + "/b.py", root + "/pkg", root + "/pkg/__init__.py",
                          root + "/words.txt"));
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace outfall::storm
