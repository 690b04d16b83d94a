// What is particular to HDFS, against a real cluster whose superuser runs the tests.
#include <fcntl.h>
#include <rapidcheck.h>
#include <spawn.h>
#include <sys/wait.h>

#include <thread>

#include "base/fail.h"
#include "store/hdfs/rpc.h"
#include "store/testing/fixtures.h"

namespace outfall::hdfs {
namespace {

using fixtures::open_with;
using fixtures::random_bytes;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Hdfs : public ::testing::Test {
 protected:
  // Asks Hadoop's own client, which runs inside the WebHDFS server.
  static std::string webhdfs(const char* method, const std::string& path, const std::string& query) {
    const std::string server = fixtures::required_environment("WEBHDFS_URL");
    const std::string url = fmt::format("http{}/webhdfs/v1{}?user.name={}&{}",
                                        server.substr(server.find(':')), path, login_name().value(), query);
    const fixtures::Scratch local(/*in_hdfs=*/false);
    const std::string reply = local / "reply";
    write_file(*local.store, reply, "");
    const std::vector<const char*> arguments{"curl", "-sSfL", "--noproxy",   "*",         "-X",
                                             method, "-o",    reply.c_str(), url.c_str(), nullptr};
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, "curl", nullptr, nullptr, const_cast<char**>(arguments.data()), environ) == 0) {
      waitpid(child, &status, 0);
    }
    EXPECT_EQ(status, 0) << "curl " << url;
    return read_file(*local.store, reply);
  }

  const fixtures::Scratch root{/*in_hdfs=*/true};
  Store& store = *root.store;
  const std::string file = root / "file";
};

TEST_F(Hdfs, AnyMixOfAppendsFlushesAndSyncsReadsBack) {
  const std::string source = random_bytes(16 << 20);
  int files = 0;
  const auto property = [&] {
    const std::size_t block = *rc::gen::element<std::size_t>(1024, 64 << 10, 1 << 20, 3 << 20);
    const Location place = open_with({{"dfs.blocksize", std::to_string(block)}}, root.url());
    const std::string path = root / std::to_string(++files);
    const auto writer = place.store->create(path);
    std::size_t size = 0;
    for (int steps = *rc::gen::resize(100, rc::gen::inRange(1, 8)); steps > 0 && size < 2 * block; --steps) {
      // Ends at or beside the edge of a chunk, the gathered bytes, a packet or a block.
      const std::size_t edge =
          std::min(block, *rc::gen::element<std::size_t>(1, 512, 32 << 10, 1 << 20, block));
      const std::size_t end = (size / edge + 1) * edge + *rc::gen::element(-1, 0, 0, 1, 300);
      writer->append(std::string_view(source).substr(size, end - size));
      size = end;
      const char then = *rc::gen::element('-', 'f', 's');
      if (then == '-') continue;
      then == 'f' ? writer->flush() : writer->sync();
      RC_ASSERT_FALSE((read_file(store, path).compare(0, std::string::npos, source, 0, size) != 0));
      if (then == 's') RC_ASSERT(store.stat(path)->size == size);
    }
    writer->close();
    RC_ASSERT_FALSE((webhdfs("GET", path, "op=OPEN").compare(0, std::string::npos, source, 0, size) != 0));
  };
  EXPECT_TRUE(rc::check(property));
}

TEST_F(Hdfs, StreamsMorePacketsThanMayBeOutstanding) {
  const std::string contents = random_bytes(200 * 33'001);
  const auto writer = store.create(file);
  for (std::size_t at = 0; at < contents.size(); at += 33'001) writer->append(contents.substr(at, 33'001));
  writer->flush();
  EXPECT_TRUE(webhdfs("GET", file, "op=OPEN") == contents);
}

TEST_F(Hdfs, CutsBackAcrossBlocks) {
  const Location place = open_with({{"dfs.blocksize", "1024"}}, root.url());
  const std::string contents = random_bytes(4096);
  const auto writer = place.store->create(file);
  writer->append(contents);
  writer->sync();
  for (const std::size_t length : {3072, 1500}) {
    place.store->cut_back(file, length, root.path);
    EXPECT_EQ(webhdfs("GET", file, "op=OPEN"), contents.substr(0, length));
  }
  writer->append("late");
  EXPECT_ERROR(writer->close(), unavailable, file);
  EXPECT_EQ(read_file(store, file), contents.substr(0, 1500));
}

TEST_F(Hdfs, GoesOnAfterHeartbeats) {
  const Location place = open_with({{"dfs.client.socket-timeout", "40"}}, root.url());
  const auto writer = place.store->create(file);
  for (int round = 0; round < 3; ++round) {
    writer->append("abc");
    writer->flush();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  writer->close();
  EXPECT_EQ(webhdfs("GET", file, "op=OPEN"), "abcabcabc");
}

TEST_F(Hdfs, ListsMoreThanAPage) {
  for (int index = 0; index < 1003; ++index) store.make_directory(root / fmt::format("{:04}", index));
  const std::vector<FileInfo> entries = store.list(root.path);
  ASSERT_EQ(entries.size(), 1003);
  EXPECT_EQ(entries.back().name, "1002");
}

TEST_F(Hdfs, FilesFollowTheConfiguration) {
  const Location place = open_with({{"dfs.replication", "2"},
                                    {"dfs.blocksize", "2m"},
                                    {"dfs.bytes-per-checksum", "4096"},
                                    {"dfs.client.use.datanode.hostname", "true"},
                                    {"fs.permissions.umask-mode", "027"}},
                                   root.url());
  const std::string contents = random_bytes(100'000);
  write_file(*place.store, file, contents);
  EXPECT_THAT(webhdfs("GET", file, "op=GETFILESTATUS"),
              AllOf(HasSubstr(R"("replication":2)"), HasSubstr(R"("blockSize":2097152)"),
                    HasSubstr(R"("permission":"640")")));
  EXPECT_TRUE(webhdfs("GET", file, "op=OPEN") == contents);
  EXPECT_TRUE(read_file(store, file) == contents);
  EXPECT_ERROR(open_with({{"dfs.blocksize", "1000"}}, root.url()).store->create(root / "odd"), failed,
               "multiple");
}

TEST_F(Hdfs, WarnsOnceOfTooFewDataNodes) {
  const Location place = open_with({{"dfs.replication", "9"}}, root.url());
  ::testing::internal::CaptureStderr();
  write_file(*place.store, file, "1");
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("replication of 9"));
  ::testing::internal::CaptureStderr();
  write_file(*place.store, root / "second", "2");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Hdfs, EachStoreHasItsOwnUser) {
  webhdfs("PUT", root.path, "op=SETOWNER&owner=flume");
  const auto flume = open_store(root.url(), {.user = "flume"}).store;
  const auto guest = open_store(root.url(), {.user = "guest"}).store;
  write_file(*flume, file, "hello");
  EXPECT_THAT(webhdfs("GET", file, "op=GETFILESTATUS"), HasSubstr(R"("owner":"flume")"));
  EXPECT_EQ(read_file(*guest, file), "hello");
  EXPECT_ERROR(guest->create(root / "other"), failed, "Permission denied: user=guest");
  EXPECT_ERROR(guest->rename(file, root / "other"), failed, "Permission denied");
  EXPECT_ERROR(guest->remove(file), failed, "Permission denied");
  EXPECT_ERROR(guest->cut_back(file, 1, root.path), failed, "Permission denied");
  // Others than the superuser are told of a file in the path as if it were a matter of permission.
  EXPECT_FALSE(flume->stat(file + "/below"));
  EXPECT_ERROR(flume->list(file + "/below"), not_found, file);
  EXPECT_ERROR(flume->create(file + "/below"), not_found, file);
}

TEST_F(Hdfs, NamesAQuota) {
  webhdfs("PUT", root.path, "op=SETQUOTA&namespacequota=2&storagespacequota=1000");
  EXPECT_ERROR(write_file(store, file, "x"), failed, "DiskSpace quota");
  EXPECT_ERROR(store.create(root / "second"), failed, "NameSpace quota");
}

TEST_F(Hdfs, RefusesNamesThatItCannotHold) {
  EXPECT_ERROR(store.create(root / "a:b"), failed, "a:b");
  EXPECT_ERROR(store.create(root / "\xff"), failed, "UTF-8");
  EXPECT_ERROR(store.make_directory(root / std::string(300, 'x')), failed, "limit");
}

TEST_F(Hdfs, ReplicatesInAnErasureCodedDirectoryAndRefusesStripedFiles) {
  webhdfs("PUT", root.path, "op=SETECPOLICY&ecpolicy=XOR-2-1-1024k");
  const std::string contents = random_bytes(3 << 20);
  write_file(store, file, contents);
  EXPECT_TRUE(webhdfs("GET", file, "op=OPEN") == contents);
  webhdfs("PUT", root / "striped", "op=CREATE");
  EXPECT_ERROR(store.open(root / "striped", 0), failed, "erasure-coded");
}

TEST_F(Hdfs, RefusesAnEncryptionZone) {
  // WebHDFS cannot make a zone. The request holds two strings, as fields 1 and 2.
  const Settings settings =
      make_settings({}, root.url().substr(7, root.url().find('/', 7) - 7), {*login_name()});
  RpcClient({"NameNode", "org.apache.hadoop.hdfs.protocol.ClientProtocol"}, settings.namenodes, settings)
      .call("createEncryptionZone", fmt::format("\x0a{:c}{}\x12\x08test-key", root.path.size(), root.path),
            RpcClient::Effect::once);
  EXPECT_ERROR(store.create(file), failed, "use webhdfs://");
  EXPECT_FALSE(store.stat(file));
  webhdfs("PUT", file, "op=CREATE");
  EXPECT_ERROR(store.open(file, 0), failed, "use webhdfs://");
}

}  // namespace
}  // namespace outfall::hdfs
