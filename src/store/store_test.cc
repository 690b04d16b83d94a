// The contract of store.h, on a local disk and on a real HDFS, by its own protocol and by WebHDFS.
#include "store/store.h"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "base/fail.h"
#include "base/times.h"
#include "store/testing/fixtures.h"

namespace outfall {
namespace {

using fixtures::random_bytes;
using fixtures::Scratch;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> names_in(Store& store, const std::string& directory) {
  std::vector<std::string> names;
  for (const FileInfo& entry : store.list(directory)) names.push_back(entry.name);
  return names;
}

template <class Action>
void in_parallel(int count, Action action) {
  std::vector<std::future<void>> results;
  results.reserve(count);
  for (int index = 0; index < count; ++index)
    results.push_back(std::async(std::launch::async, action, index));
  for (auto& result : results) result.get();
}

class Contract : public ::testing::TestWithParam<std::string> {
 protected:
  const Scratch scratch{GetParam() != "local"};
  const Location root = GetParam() == "webhdfs"
                            ? open_store(fixtures::required_environment("WEBHDFS_URL") + scratch.path)
                            : Location(scratch);
  Store& store = *root.store;
  const std::string file = root / "file";
};

// Of the stores that can sync.
class SyncContract : public Contract {};

const auto name_of_store = [](const auto& info) { return info.param; };
INSTANTIATE_TEST_SUITE_P(Stores, Contract, ::testing::Values("local", "hdfs", "webhdfs"), name_of_store);
INSTANTIATE_TEST_SUITE_P(Stores, SyncContract, ::testing::Values("local", "hdfs"), name_of_store);

TEST_P(Contract, ReadsBackFromAnyOffset) {
  const std::string contents = random_bytes(700'001);
  write_file(store, file, contents);
  for (const std::size_t offset : {0, 1, 511, 512, 65'537, 700'000, 700'001, 900'000}) {
    for (const std::size_t piece : {1000, 1 << 20}) {
      const auto reader = store.open(file, offset);
      std::string buffer(piece, '\0');
      std::string read;
      while (const std::size_t count = reader->read(buffer.data(), piece)) read.append(buffer, 0, count);
      EXPECT_TRUE(read == contents.substr(std::min(offset, contents.size()))) << offset << " " << piece;
    }
  }
}

TEST_P(Contract, TellsWhetherAFileHasAWriter) {
  EXPECT_EQ(store.writers_of(file), Writers::none);
  const auto writer = store.create(file);
  writer->append("half a li");
  EXPECT_EQ(store.writers_of(file), Writers::some);
  writer->close();
  EXPECT_EQ(store.writers_of(file), Writers::none);
}

TEST_P(Contract, KeepsAnEmptyFile) {
  const auto writer = store.create(file);
  if (store.can_sync()) {
    writer->flush();
    writer->sync();
  }
  writer->close();
  EXPECT_EQ(read_file(store, file), "");
}

TEST_P(Contract, DescribesFilesAndDirectories) {
  write_file(store, file, "12345");
  const FileInfo info = store.stat(file).value();
  EXPECT_EQ(info.name, "file");
  EXPECT_EQ(info.size, 5);
  EXPECT_FALSE(info.directory);
  EXPECT_LT(std::abs(info.modified_ms - now_ms()), 600'000);
  EXPECT_EQ(store.list(root.path).at(0).id, info.id);
  EXPECT_TRUE(store.stat(root.path).value().directory);
  EXPECT_TRUE(store.stat("/").value().directory);
  EXPECT_FALSE(store.stat(root / "missing"));
  EXPECT_FALSE(store.stat(file + "/below"));
}

TEST_P(Contract, IdSurvivesARenameAndIsNotUsedAgain) {
  write_file(store, file, "");
  const std::string id = store.stat(file)->id;
  store.rename(file, root / "moved");
  EXPECT_EQ(store.stat(root / "moved")->id, id);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // A local clock ticks coarsely.
  store.remove(root / "moved");
  write_file(store, file, "");
  EXPECT_NE(store.stat(file)->id, id);
}

TEST_P(Contract, DirectoryTimeFollowsItsEntries) {
  const auto expect_change = [&](auto action) {
    const std::int64_t before = store.stat(root.path)->modified_ms;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    action();
    EXPECT_GT(store.stat(root.path)->modified_ms, before);
  };
  expect_change([&] { write_file(store, file, ""); });
  expect_change([&] { store.rename(file, root / "moved"); });
  expect_change([&] { store.remove(root / "moved"); });
}

TEST_P(Contract, NamesArePlainTextInByteOrder) {
  const std::vector<std::string> names{"%2F {x}", "*", "B", "a?#", "z", "é"};
  for (const std::string& name : names) write_file(store, root / name, name);
  EXPECT_EQ(names_in(store, root.path), names);
  for (const std::string& name : names) {
    const Location again = open_store(store.url(root / name));
    EXPECT_EQ(read_file(*again.store, again.path), name);
  }
}

TEST_P(Contract, MissingThingsAreNotFound) {
  const std::string missing = root / "missing";
  write_file(store, file, "");
  EXPECT_ERROR(store.list(missing), not_found, missing);
  EXPECT_ERROR(store.list(file), not_found, file);
  EXPECT_ERROR(store.open(missing, 0), not_found, missing);
  EXPECT_ERROR(store.create(missing + "/x"), not_found, missing);
  EXPECT_ERROR(store.create(file + "/x"), not_found, file);
  EXPECT_ERROR(store.make_directory(missing + "/x"), not_found, missing);
  if (store.can_sync()) {
    EXPECT_ERROR(store.cut_back(missing, 0, root.path), not_found, missing);
  }
  EXPECT_ERROR(store.open(root.path, 0), failed, "not a file");
  EXPECT_THAT(list_if_present(store, missing), IsEmpty());
  EXPECT_THAT(names_in(store, root.path), ElementsAre("file"));
}

TEST_P(Contract, CreateNeverOverwrites) {
  const auto writer = store.create(file);
  writer->append("first");
  EXPECT_ERROR(store.create(file), exists, file);
  EXPECT_ERROR(open_store(root.url()).store->create(file), exists, file);
  writer->close();
  EXPECT_ERROR(store.create(file), exists, file);
  EXPECT_ERROR(store.create(root.path), exists, root.path);
  EXPECT_EQ(read_file(store, file), "first");
}

TEST_P(Contract, MakesDirectories) {
  in_parallel(4, [&](int) { store.make_directories(root / "a/b/c"); });
  store.make_directory(root / "a/b");
  store.make_directories("/");
  EXPECT_THAT(names_in(store, root / "a/b"), ElementsAre("c"));
  write_file(store, file, "");
  EXPECT_ERROR(store.make_directory(file), failed, file);
  EXPECT_ERROR(store.make_directories(file + "/a/b"), failed, file);
}

TEST_P(Contract, RenameNeverOverwritesNorMovesIntoADirectory) {
  write_file(store, file, "1");
  write_file(store, root / "other", "2");
  store.make_directory(root / "empty");
  store.make_directory(root / "directory");
  for (const std::string& from : {file, root / "directory"}) {
    for (const std::string& to : {root / "other", root / "empty", from}) {
      EXPECT_ERROR(store.rename(from, to), exists, to);
    }
    EXPECT_ERROR(store.rename(from, root / "missing/x"), not_found, from);
    EXPECT_ERROR(store.rename(from, root / "other/x"), not_found, from);
  }
  EXPECT_ERROR(store.rename(root / "missing", root / "other"), not_found, "missing");
  EXPECT_ERROR(store.rename(root / "missing/x", root / "other"), not_found, "missing");
  EXPECT_ERROR(store.rename(root / "directory", root / "directory/x"), failed, "directory");
  EXPECT_THAT(names_in(store, root.path), ElementsAre("directory", "empty", "file", "other"));
  EXPECT_EQ(read_file(store, root / "other"), "2");
}

TEST_P(Contract, OneOfManyRenamesWins) {
  std::atomic<int> wins = 0;
  std::atomic<int> winner = -1;
  in_parallel(8, [&](int index) {
    const std::string own = root / std::to_string(index);
    write_file(store, own, std::to_string(index));
    if (!unless(Error::Kind::exists, [&] { store.rename(own, file); })) return;
    ++wins;
    winner = index;
  });
  EXPECT_EQ(wins, 1);
  EXPECT_EQ(read_file(store, file), std::to_string(winner));
}

TEST_P(Contract, ManyRemoveOneTree) {
  for (int index = 0; index < 20; ++index) {
    store.make_directories(root / fmt::format("tree/{}/{}", index % 3, index));
    write_file(store, root / fmt::format("tree/{}/{}/file", index % 3, index), "");
  }
  in_parallel(4, [&](int) {
    store.remove(root / "tree");
    EXPECT_FALSE(store.stat(root / "tree"));
  });
  write_file(store, file, "");
  store.remove(file + "/below");
  store.remove(file);
  EXPECT_THAT(store.list(root.path), IsEmpty());
}

TEST_P(SyncContract, FlushShowsBytesAndSyncShowsTheLength) {
  const auto writer = store.create(file);
  EXPECT_EQ(read_file(store, file), "");
  writer->append("one");
  writer->flush();
  EXPECT_EQ(read_file(store, file), "one");
  writer->append("two");
  writer->flush();
  EXPECT_EQ(read_file(store, file), "onetwo");
  writer->sync();
  EXPECT_EQ(store.list(root.path).at(0).size, 6);
}

TEST_P(SyncContract, AWriterAndAReaderFollowARename) {
  store.make_directory(root / "before");
  const auto writer = store.create(root / "before/file");
  store.rename(root / "before", root / "after");
  writer->append("one");
  writer->sync();
  store.rename(root / "after/file", file);
  writer->append("two");
  writer->close();
  const auto reader = store.open(file, 0);
  store.rename(file, root / "moved");
  std::string read(10, '\0');
  EXPECT_EQ(read.substr(0, reader->read(read.data(), read.size())), "onetwo");
}

TEST_P(SyncContract, CutBackStopsAPausedWriter) {
  const std::string contents = random_bytes(3000);
  for (const std::size_t length : {0, 1234, 3000}) {
    const std::string path = root / std::to_string(length);
    const auto writer = store.create(path);
    writer->append(contents);
    writer->sync();
    store.cut_back(path, length, root.path);
    unless(Error::Kind::unavailable, [&] {
      writer->append(random_bytes(100'000, 2));
      writer->close();
    });
    EXPECT_EQ(store.stat(path)->size, length);
    EXPECT_TRUE(read_file(store, path) == contents.substr(0, length));
  }
  EXPECT_THAT(names_in(store, root.path), ElementsAre("0", "1234", "3000"));
}

TEST_P(SyncContract, CutBackStopsAWriterThatHasSentNothing) {
  const auto writer = store.create(file);
  store.cut_back(file, 0, root.path);
  unless(Error::Kind::unavailable, [&] {
    writer->append("late");
    writer->close();
  });
  EXPECT_EQ(read_file(store, file), "");
}

TEST_P(SyncContract, ManyCutBackOneAbandonedFile) {
  const std::string contents = random_bytes(200'000);
  auto writer = store.create(file);
  writer->append(contents);
  writer->sync();
  writer->append(contents);
  writer.reset();
  in_parallel(3, [&](int) {
    open_store(root.url()).store->cut_back(file, 150'001, root.path);
    EXPECT_TRUE(read_file(store, file) == contents.substr(0, 150'001));
  });
  EXPECT_THAT(names_in(store, root.path), ElementsAre("file"));
}

TEST_P(SyncContract, CutBackNeverLengthens) {
  write_file(store, file, "12345");
  EXPECT_ERROR(store.cut_back(file, 6, root.path), failed, file);
  EXPECT_EQ(read_file(store, file), "12345");
  EXPECT_THAT(names_in(store, root.path), ElementsAre("file"));
}

TEST_P(Contract, RemovesAnOpenFile) {
  const auto writer = store.create(file);
  writer->append("one");
  if (store.can_sync()) writer->flush();
  store.remove(file);
  unless(Error::Kind::unavailable, [&] { writer->close(); });
  EXPECT_FALSE(store.stat(file));
}

TEST(LocalStore, FollowsLinksWhenListingButNotWhenRemoving) {
  const Scratch root(/*in_hdfs=*/false);
  root.store->make_directories(root / "links");
  root.store->make_directories(root / "target/inner");
  std::filesystem::create_symlink(root / "target", root / "links/good");
  std::filesystem::create_symlink(root / "nothing", root / "links/dangling");
  std::filesystem::create_symlink(root / "links/loop", root / "links/loop");
  EXPECT_THAT(names_in(*root.store, root / "links"), ElementsAre("good"));
  EXPECT_TRUE(root.store->list(root / "links").at(0).directory);
  EXPECT_EQ(open_store(root / "links/good/../target").path, std::filesystem::canonical(root / "target"));
  root.store->remove(root / "links");
  EXPECT_THAT(names_in(*root.store, root / "target"), ElementsAre("inner"));
}

TEST(LocalStore, CutBackNeedsItsScratchDirectory) {
  const Scratch root(/*in_hdfs=*/false);
  std::ofstream(root / "file") << "12345";
  EXPECT_ERROR(root.store->cut_back(root / "file", 2, root / "missing"), not_found, "missing");
  EXPECT_EQ(read_file(*root.store, root / "file"), "12345");
}

TEST(OpenStore, ReadsPathsAndUrls) {
  EXPECT_EQ(open_store("./lake/").path, std::filesystem::current_path() / "lake");
  EXPECT_EQ(open_store("/a//b/./c:/d").url(), "file:///a/b/c:/d");
  EXPECT_EQ(open_store("file:/a").path, "/a");
  EXPECT_EQ(open_store("file://localhost/a").path, "/a");
  EXPECT_EQ(open_store("/") / "a", "/a");
  EXPECT_EQ(open_store("HDFS://Host/a//b/../c/").url(), "hdfs://host:8020/a/c");
  EXPECT_EQ(open_store("hdfs://[::1]:9000").url(), "hdfs://[::1]:9000/");
  EXPECT_EQ(fixtures::open_with({{"fs.defaultFS", "hdfs://main:9/"}}, "hdfs:///a").url(), "hdfs://main:9/a");
  EXPECT_EQ(open_store("FTP://me@Host:21/a", {.remote = RemoteOptions()}).url(), "ftp://me@host/a");
  EXPECT_EQ(open_store("ftps://me@host:21/a", {.remote = RemoteOptions()}).url(), "ftps://me@host:21/a");
  EXPECT_EQ(parent_of("/a/b"), "/a");
  EXPECT_EQ(parent_of("/a"), "/");
}

TEST(OpenStore, RefusesBadUrls) {
  EXPECT_ERROR(open_store(""), usage, "empty");
  EXPECT_ERROR(open_store("hdsf://host/a"), usage, "hdfs");
  EXPECT_ERROR(open_store("file://lake/a"), usage, "file:///");
  EXPECT_ERROR(open_store("hdfs://host:http/a"), usage, "HOST:PORT");
  EXPECT_ERROR(open_store("hdfs://host:70000/a"), usage, "HOST:PORT");
  EXPECT_ERROR(open_store("hdfs://flume@host/a"), usage, "'user' option");
  EXPECT_ERROR(fixtures::open_with({}, "hdfs:///a"), usage, "fs.defaultFS");
}

}  // namespace
}  // namespace outfall
