#include "store/hdfs/settings.h"

#include "store/testing/fixtures.h"

namespace outfall::hdfs {
namespace {

using namespace std::chrono_literals;

std::string property(const std::string& name, const std::string& value, const std::string& more = "") {
  return "<property><name>" + name + "</name><value>" + value + "</value>" + more + "</property>";
}

class HadoopConfiguration : public ::testing::Test {
 protected:
  void write(const std::string& name, const std::string& body) {
    directory.store->remove(directory / name);
    write_file(*directory.store, directory / name,
               "<?xml version='1.0'?><configuration xmlns:xi='http://www.w3.org/2001/XInclude'>" + body +
                   "</configuration>");
  }
  std::optional<std::string> get(const std::string& name) { return Configuration(directory.path).get(name); }
  Settings settings(const std::string& body, std::string_view authority = "host") {
    write("hdfs-site.xml", body);
    return make_settings(Configuration(directory.path), authority, {"flume"});
  }

  const fixtures::Scratch directory{/*in_hdfs=*/false};
};

TEST_F(HadoopConfiguration, LaterValuesWinUnlessFinalOrEmpty) {
  write("core-site.xml", property("a", "1") + property("b", "1", "<final>true</final>") + property("c", "1"));
  write("hdfs-site.xml", property(" a ", "\n 2 ") + property("b", "2") + property("c", "") +
                             "<property name='d' value='x&amp;y'/>" + property("e", "x<![CDATA[<]]>y"));
  EXPECT_EQ(get("a"), "2");
  EXPECT_EQ(get("b"), "1");
  EXPECT_EQ(get("c"), "1");
  EXPECT_EQ(get("d"), "x&y");
  EXPECT_EQ(get("e"), "x<y");
  EXPECT_EQ(get("f"), std::nullopt);
}

TEST_F(HadoopConfiguration, ExpandsVariables) {
  const fixtures::ScopedVariable set("OUTFALL_SET", "set");
  const fixtures::ScopedVariable empty("OUTFALL_EMPTY", "");
  write(
      "core-site.xml",
      property("which", "b") + property("a.b", "deep") + property("nested", "}${a.${which}}!") +
          property("env",
                   "${env.OUTFALL_SET},${env.OUTFALL_EMPTY:-x},${env.OUTFALL_EMPTY-x},${env.OUTFALL_NO-y}") +
          property("user", "${user.name}") + property("unknown", "${nothing}${which}") +
          property("loop", "x${loop}"));
  EXPECT_EQ(get("nested"), "}deep!");
  EXPECT_EQ(get("env"), "set,x,,y");
  EXPECT_EQ(get("user"), login_name());
  EXPECT_EQ(get("unknown"), "${nothing}${which}");
  EXPECT_ERROR(get("loop"), usage, "loop");
}

TEST_F(HadoopConfiguration, IncludesOtherFiles) {
  write("more.xml", property("a", "included"));
  write("core-site.xml", "<xi:include href='more.xml'/><xi:include href='none.xml'><xi:fallback>" +
                             property("b", "fallback") + "</xi:fallback></xi:include>");
  EXPECT_EQ(get("a"), "included");
  EXPECT_EQ(get("b"), "fallback");
  write("core-site.xml", "<xi:include href='none.xml'/>");
  EXPECT_ERROR(get("a"), usage, "none.xml");
  write("core-site.xml", "<xi:include href='core-site.xml'/>");
  EXPECT_ERROR(get("a"), usage, "includes itself");
}

TEST_F(HadoopConfiguration, NamesWhatIsWrong) {
  EXPECT_ERROR(Configuration(directory / "missing"), usage, "HADOOP_CONF_DIR");
  EXPECT_ERROR(settings("<property>"), usage, "hdfs-site.xml");
  EXPECT_ERROR(settings(property("dfs.replication", "three")), usage, "dfs.replication");
  EXPECT_ERROR(settings(property("dfs.blocksize", "99999999t")), usage, "dfs.blocksize");
  EXPECT_ERROR(settings(property("fs.permissions.umask-mode", "089")), usage, "umask");
  EXPECT_ERROR(settings(property("dfs.ha.namenodes.host", "a")), usage, "dfs.namenode.rpc-address.host.a");
}

TEST_F(HadoopConfiguration, YieldsSettingsFromOldAndNewNames) {
  const Settings read =
      settings(property("fs.default.name", "hdfs://old:1") + property("dfs.block.size", "64M") +
                   property("dfs.replication", "2") + property("dfs.umaskmode", "u=rwx,g=rx,o=") +
                   property("dfs.client.use.datanode.hostname", "TRUE") +
                   property("dfs.client.socket-timeout", "5000") + property("ipc.client.rpc-timeout.ms", "0"),
               "");
  EXPECT_EQ(read.authority, "old:1");
  EXPECT_EQ(read.block_size, 64 << 20);
  EXPECT_EQ(read.replication, 2);
  EXPECT_EQ(read.chunk_size, std::nullopt);
  EXPECT_EQ(read.umask, 027);
  EXPECT_TRUE(read.use_datanode_hostname);
  EXPECT_EQ(read.datanode_timeout, 5s);
  EXPECT_EQ(read.rpc_timeout, 60s);
}

TEST_F(HadoopConfiguration, FindsTheNameNodesOfAService) {
  const Settings read = settings(property("dfs.ha.namenodes.Lake", "a, b") +
                                     property("dfs.namenode.rpc-address.Lake.a", "one:1") +
                                     property("dfs.namenode.rpc-address.Lake.b", "two"),
                                 "Lake");
  EXPECT_EQ(read.authority, "Lake");
  ASSERT_EQ(read.namenodes.size(), 2);
  EXPECT_EQ(read.namenodes[0].text(), "one:1");
  EXPECT_EQ(read.namenodes[1].text(), "two:8020");
}

TEST(HdfsUser, IsTheOptionElseTheVariableElseTheLogin) {
  const fixtures::ScopedVariable named("HADOOP_USER_NAME", "hive");
  EXPECT_EQ(open_store("hdfs://host/", {.user = "flume"}).store->user(), "flume");
  EXPECT_EQ(open_store("hdfs://host/").store->user(), "hive");
  const fixtures::ScopedVariable unnamed("HADOOP_USER_NAME", "");
  EXPECT_EQ(open_store("hdfs://host/").store->user(), login_name());
}

}  // namespace
}  // namespace outfall::hdfs
