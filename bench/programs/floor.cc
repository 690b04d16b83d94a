// What a job costs with nothing but its library: one thread, from standard input to standard output.
//
// usage: floor pack CODEC | unpack CODEC | json | regex PATTERN | digest
// `json` parses each line and passes it on, `regex` prints each line's groups with tabs between them, and
// `digest` prints a sum that depends neither on the order of the lines nor on CR before their LF.
#include <re2/re2.h>
#include <simdjson.h>

#include <cstdio>
#include <stdexcept>

#include "codec/codecs.h"

namespace {

using outfall::Buffer;

constexpr std::size_t piece_size = 256 << 10;

struct StandardInput final : outfall::Reader {
  std::size_t read(char* into, std::size_t size) override { return std::fread(into, 1, size, stdin); }
};

// False at the end.
bool read_more(outfall::Reader& from, Buffer& into, std::size_t size) {
  const std::size_t count = from.read(into.room(size + simdjson::SIMDJSON_PADDING), size);
  into.resize(into.size() + count);
  return count > 0;
}

void write_out(Buffer& bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  bytes.resize(0);
}

void each_line(auto&& take) {
  StandardInput input;
  Buffer text;
  Buffer out;
  for (std::size_t searched = 0; read_more(input, text, piece_size); searched = text.size()) {
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.view().find('\n', searched)) != std::string_view::npos;) {
      std::string_view line = text.view().substr(start, end - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      take(line, out);
      searched = start = end + 1;
    }
    write_out(out);
    if (start > 0) std::copy(text.data() + start, text.data() + text.size(), text.data());
    text.resize(text.size() - start);
  }
  if (!text.empty()) throw std::runtime_error("the last line has no end");
}

std::shared_ptr<const outfall::Codec> codec_named(std::string_view name) {
  static outfall::Registry registry;
  outfall::register_codecs(registry);
  for (const outfall::CodecType& type : registry.codecs) {
    if (type.name == name) return type.make({});
  }
  throw std::runtime_error("no such codec");
}

void pack(const outfall::Codec& codec) {
  StandardInput input;
  Buffer out;
  for (Buffer raw; read_more(input, raw, codec.chunk_size()); raw.resize(0)) {
    codec.compress(raw.view(), out);
    write_out(out);
  }
}

void unpack(const outfall::Codec& codec) {
  const auto reader = codec.decompress(std::make_unique<StandardInput>());
  for (Buffer raw; read_more(*reader, raw, piece_size);) write_out(raw);
}

void parse_json() {
  simdjson::dom::parser parser;
  each_line([&](std::string_view line, Buffer& out) {
    if (parser.parse(line.data(), line.size(), false).error()) throw std::runtime_error("a line is no JSON");
    out.append(line);
    out.push_back('\n');
  });
}

void match(const RE2& pattern) {
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  each_line([&](std::string_view line, Buffer& out) {
    if (!pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size()))) {
      throw std::runtime_error("a line does not match");
    }
    for (std::size_t index = 1; index < groups.size(); ++index) {
      out.append({groups[index].data(), groups[index].size()});
      out.push_back(index + 1 < groups.size() ? '\t' : '\n');
    }
  });
}

void digest() {
  std::size_t lines = 0;
  std::size_t sum = 0;
  each_line([&](std::string_view line, Buffer& /*out*/) {
    ++lines;
    sum += std::hash<std::string_view>()(line);
  });
  std::printf("%zu lines that sum to %zx\n", lines, sum);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view job = argc > 1 ? argv[1] : "";
  const char* const argument = argc > 2 ? argv[2] : "";
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (job == "pack") {
    pack(*codec_named(argument));
  } else if (job == "unpack") {
    unpack(*codec_named(argument));
  } else if (job == "json") {
    parse_json();
  } else if (job == "regex") {
    match(RE2(argument));
  } else if (job == "digest") {
    digest();
  } else {
    throw std::runtime_error("usage: floor pack CODEC | unpack CODEC | json | regex PATTERN | digest");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "floor: %s\n", error.what());
  return 1;
}
