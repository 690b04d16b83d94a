#include "codec/codecs.h"

#include <endian.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "base/fail.h"
#include "outfall/plugin.h"

namespace outfall {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Random = std::mt19937;

std::shared_ptr<const Codec> make(const std::string& name, std::optional<int> level = {}) {
  // The plug-in is not beside this program, so its codecs take the place of those that say it is missing.
  static const Registry registry = [] {
    Registry made;
    register_codecs(made);
    std::erase_if(made.codecs, [](const CodecType& codec) { return codec.name.starts_with("lzo"); });
    load_plugin(LZO_PLUGIN, made);
    return made;
  }();
  return registry.codec_type(Setting::of_text("codec", name)).make(level);
}

std::string noise(Random& random, std::size_t size) {
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string log_lines(Random& random, std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text +=
        fmt::format("10.0.{}.{} GET /item/{} 200 \"Mozilla/5.0\"\n", random() % 4, random() % 256, random());
  }
  return text.substr(0, size);
}

// Of any kind, and of sizes spread evenly over the orders of magnitude.
std::string any_bytes(Random& random) {
  const std::size_t size = 1 + random() % (2U << random() % 19);
  if (random() % 4 == 0) return std::string(size, static_cast<char>(random()));
  return random() % 3 == 0 ? noise(random, size) : log_lines(random, size);
}

std::string write(const Codec& codec, const std::vector<std::string>& chunks) {
  Buffer out;
  out.append(codec.header());
  for (const std::string& chunk : chunks) codec.compress(chunk, out);
  out.append(codec.trailer());
  return std::string(out.view());
}

class Trickle final : public Reader {
 public:
  Trickle(std::string_view bytes, std::size_t step) : bytes_(bytes), step_(step) {}
  std::size_t read(char* into, std::size_t size) override {
    const std::size_t count = bytes_.copy(into, std::min(size, step_));
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
  std::size_t step_;
};

std::string read(const Codec& codec, std::string_view file, std::size_t in_step = 1 << 20,
                 std::size_t out_step = 1 << 16) {
  const auto reader = codec.decompress(std::make_unique<Trickle>(file, in_step));
  std::string raw;
  std::string piece(out_step, 0);
  while (const std::size_t count = reader->read(piece.data(), piece.size())) raw.append(piece, 0, count);
  EXPECT_EQ(reader->read(piece.data(), piece.size()), 0U);
  return raw;
}

std::string pipe_through(const std::string& command, const std::string& input) {
  const std::string path = fmt::format("{}codec-test-{}", testing::TempDir(), getpid());
  std::ofstream(path) << input;
  FILE* pipe = popen(fmt::format("{} < '{}'", command, path).c_str(), "r");
  std::string output;
  std::string piece(1 << 16, 0);
  while (const std::size_t count = fread(piece.data(), 1, piece.size(), pipe)) output.append(piece, 0, count);
  EXPECT_EQ(pclose(pipe), 0) << command;
  unlink(path.c_str());
  return output;
}

std::string inflate_with_zlib(std::string_view file, std::size_t raw_size) {
  std::string raw(raw_size, 0);
  for (std::size_t done = 0; !file.empty();) {
    uLongf produced = raw.size() - done;
    uLong consumed = file.size();
    if (uncompress2(reinterpret_cast<Bytef*>(raw.data() + done), &produced,
                    reinterpret_cast<const Bytef*>(file.data()), &consumed) != Z_OK) {
      return "zlib refuses it";
    }
    done += produced;
    file.remove_prefix(consumed);
  }
  return raw;
}

std::uint32_t number_at(std::string_view bytes, std::size_t at) {
  std::uint32_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), 4, at);
  return be32toh(number);
}

std::string big_endian(std::uint32_t number) {
  number = htobe32(number);
  return {reinterpret_cast<const char*>(&number), 4};
}

class EveryCodec : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, EveryCodec,
                         testing::Values("gzip", "deflate", "bzip2", "snappy", "lz4", "zstd", "lzo", "lzop"),
                         [](const auto& info) { return info.param; });

TEST_P(EveryCodec, RandomChunksComeBackThroughOurReaderAndAnothers) {
  const std::string name = GetParam();
  for (unsigned seed = 0; seed < 27; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto codec = seed < 18 && name != "snappy" ? make(name, 1 + seed % 9) : make(name);
    std::vector<std::string> chunks(1 + random() % 4);
    std::string raw;
    for (std::string& chunk : chunks) raw += chunk = any_bytes(random);
    const std::string file = write(*codec, chunks);

    ASSERT_TRUE(read(*codec, file, 1U << random() % 18, 1U << (2 + random() % 17)) == raw);
    if (name == "deflate") {
      ASSERT_TRUE(inflate_with_zlib(file, raw.size()) == raw);
    } else if (name == "gzip" || name == "bzip2" || name == "zstd" || name == "lzop") {
      ASSERT_TRUE(pipe_through(name + " -dc", file) == raw);
    }
  }
}

TEST_P(EveryCodec, ReadsConcatenatedFilesOfManyTinyChunks) {
  Random random(1);
  const auto codec = make(GetParam());
  std::vector<std::string> chunks(GetParam() == "bzip2" ? 50 : 3000);
  std::string raw;
  for (std::string& chunk : chunks) raw += chunk = log_lines(random, 1 + random() % 200);
  const std::string file = write(*codec, chunks);
  for (const std::size_t step : {1, 7, 1 << 20})
    EXPECT_TRUE(read(*codec, file + file, step, step) == raw + raw);
}

TEST_P(EveryCodec, AFileWithNoChunksIsEmpty) {
  const auto codec = make(GetParam());
  EXPECT_EQ(read(*codec, write(*codec, {})), "");
}

TEST_P(EveryCodec, AFileCutAnywhereInAChunkIsAnError) {
  Random random(2);
  const auto codec = make(GetParam());
  const std::string file = write(*codec, {log_lines(random, 1000)});
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_THAT([&] { read(*codec, file.substr(0, size)); }, ThrowsMessage<Error>(HasSubstr("cut off")))
        << size;
  }
}

TEST_P(EveryCodec, DamageIsAnErrorWhereTheFormatHasChecksums) {
  Random random(3);
  const std::string name = GetParam();
  const bool checksums = name != "snappy" && name != "lz4" && name != "lzo";
  const auto codec = make(name);
  const std::string raw = log_lines(random, 3000);
  const std::string file = write(*codec, {raw});
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8);
    unless(Error::Kind::failed, [&] {
      const std::string result = read(*codec, damaged);
      EXPECT_TRUE(checksums ? result == raw : result.size() == raw.size()) << at;
    });
  }
}

TEST_P(EveryCodec, PlainTextIsAnError) {
  Random random(4);
  EXPECT_THAT([&] { read(*make(GetParam()), log_lines(random, 500)); },
              ThrowsMessage<Error>(HasSubstr(GetParam() + " data is damaged")));
}

TEST_P(EveryCodec, CompressesOnSeveralThreadsAtOnce) {
  const auto codec = make(GetParam());
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&codec, seed] {
      Random random(seed);
      const std::string raw = log_lines(random, 100'000);
      EXPECT_TRUE(read(*codec, write(*codec, {raw, raw, raw})) == fmt::format("{0}{0}{0}", raw));
    });
  }
}

TEST_P(EveryCodec, RefusesALevelThatItLacks) {
  for (const int level : {0, 23}) {
    EXPECT_THAT([&] { make(GetParam(), level); }, ThrowsMessage<Error>(HasSubstr("has no level")));
  }
}

TEST(Codecs, ReadWhatTheCommandsWrite) {
  Random random(5);
  const std::string raw = log_lines(random, 600'000) + noise(random, 300'000);
  const std::multimap<std::string, std::string> commands{
      {"gzip", "gzip -1"},        {"gzip", "gzip -9"},     {"bzip2", "bzip2 -1"},     {"zstd", "zstd -q"},
      {"zstd", "zstd -q --long"}, {"lz4", "lz4 -q"},       {"lz4", "lz4 -q -BD -B4"}, {"lzop", "lzop"},
      {"lzop", "lzop --crc32"},   {"lzop", "lzop -7 -CC"}, {"lzop", "lzop -F"}};
  for (const auto& [name, command] : commands) {
    const std::string file = pipe_through(command + " -c", raw);
    EXPECT_TRUE(read(*make(name), file + file, 1000) == raw + raw) << command;
    EXPECT_THROW(read(*make(name), file.substr(0, file.size() - 1)), Error) << command;
  }
}

TEST(Codecs, GzipHasRoomForIncompressibleChunksAtEveryLevel) {
  Random random(8);
  const std::string raw = noise(random, 1 << 20);
  for (int level = 1; level <= 12; ++level) {
    EXPECT_TRUE(pipe_through("gzip -dc", write(*make("gzip", level), {raw, "x"})) == raw + "x") << level;
  }
}

TEST(Codecs, GzipReadsLongHeadersAndIgnoresPadding) {
  std::string member = pipe_through("gzip -c", "line\n");
  member[3] = 0x04 | 0x08;  // An extra field and a name.
  member.insert(10, "\xff\xff" + std::string(0xffff, 'x') + std::string("name\0", 5));
  EXPECT_EQ(read(*make("gzip"), member + member + member + std::string(512, 0), 100), "line\nline\nline\n");
}

TEST(Codecs, HadoopBlocksOfHugeIncompressibleChunksFitItsBuffers) {
  Random random(6);
  const std::string raw = noise(random, 5 << 20);
  const std::map<std::string, std::size_t> buffers{
      {"snappy", 256 << 10}, {"lz4", 256 << 10}, {"lzo", 64 << 10}};
  for (const auto& [name, buffer] : buffers) {
    const std::string file = write(*make(name), {raw});
    for (std::size_t at = 0; at < file.size(); at += 8 + number_at(file, at + 4)) {
      ASSERT_GT(number_at(file, at), 0U) << name;
      ASSERT_LE(std::max(number_at(file, at), number_at(file, at + 4)), buffer) << name;
    }
    EXPECT_TRUE(read(*make(name), file) == raw) << name;
  }
}

TEST(Codecs, ReadHadoopBlocksOfSeveralPiecesAndItsClosingZero) {
  for (const std::string name : {"snappy", "lz4", "lzo"}) {
    const auto codec = make(name);
    const std::string start = big_endian(11) + write(*codec, {"first "}).substr(4);
    const std::string file = start + write(*codec, {"piece"}).substr(4) + big_endian(0);
    EXPECT_EQ(read(*codec, file + file), "first piecefirst piece");
    EXPECT_THROW(read(*codec, start), Error);
    EXPECT_THROW(read(*codec, file + std::string(4096, 0)), Error);
  }
}

TEST(Codecs, TheLzopIndexPointsAtEveryBlock) {
  Random random(7);
  const auto codec = make("lzop");
  const std::string raw = log_lines(random, 200'000) + noise(random, 200'000);
  Buffer chunk;
  codec->compress(raw, chunk);
  Buffer index;
  codec->index(chunk.view(), 5ULL << 32, index);

  std::string blocks;
  for (std::size_t at = 0; at < index.size(); at += 8) {
    EXPECT_EQ(number_at(index.view(), at), 5U);
    const std::size_t start = number_at(index.view(), at + 4);
    const std::size_t end = at + 8 < index.size() ? number_at(index.view(), at + 12) : chunk.size();
    const std::string block(chunk.view().substr(start, end - start));
    const std::string alone = pipe_through("lzop -dc", codec->header() + block + codec->trailer());
    EXPECT_EQ(alone.size(), number_at(block, 0));
    blocks += alone;
  }
  EXPECT_TRUE(blocks == raw);
}

TEST(Plugins, WithoutTheLzoPluginItsCodecsSayWhatIsMissing) {
  Registry registry;
  register_codecs(registry);
  for (const char* file : {"a.lzo", "a.lzo_deflate"}) {
    EXPECT_THAT([&] { registry.codec_of_file(file)->make({}); },
                ThrowsMessage<Error>(HasSubstr("outfall-lzo.so beside the program")));
  }
}

TEST(Plugins, AnotherLibraryIsRefused) {
  Registry registry;
  EXPECT_THAT([&] { load_plugin(ZLIB_LIBRARY, registry); },
              ThrowsMessage<Error>(HasSubstr("no Outfall plug-in")));
}

}  // namespace
}  // namespace outfall
