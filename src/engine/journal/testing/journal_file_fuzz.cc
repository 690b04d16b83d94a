// The input is a journal file.
#include <sys/mman.h>
#include <unistd.h>

#include "api/testing/fuzzing.h"
#include "base/checksum.h"
#include "base/descriptor.h"
#include "engine/journal/journal_file.h"

namespace outfall {
namespace {

class Capture final : public FileWriter {
 public:
  explicit Capture(std::string& into) : bytes_(into) {}
  void append(std::string_view bytes) override { bytes_ += bytes; }
  void flush() override {}
  void sync() override {}
  void close() override {}

 private:
  std::string& bytes_;
};

void parse(std::string_view bytes) {
  const Descriptor file(memfd_create("journal", 0));
  fuzzing::require(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  std::deque<Stream> streams;
  JournalReader reader(open_store(fmt::format("/proc/self/fd/{}", file.get())),
                       {.length = bytes.size(), .crc32c = crc32c(bytes)}, streams);
  std::string copy;
  JournalWriter writer(std::make_unique<Capture>(copy));
  while (const auto block = reader.next()) writer.add(*block);  // Which touches all that was read.
}

std::vector<std::string> seeds() {
  const Stream stream{.fields = {"a", "b", "c"}};
  const auto split = std::make_shared<Split>("in", "a/0", std::nullopt);
  const Origin origin{split.get(), 7, 1000, "a record"};
  Block block(stream);
  const auto add = [&](const Origin* from, const std::vector<Value>& values) {
    std::ranges::copy(values, block.add(from));
  };
  add(&origin, {origin.bytes.substr(2), std::int64_t{-5}, 0.5});
  add(&origin, {Value(), true, Value::json("[1]")});
  add(nullptr, {std::string_view("text"), Value(), false});
  std::string bytes;
  JournalWriter writer(std::make_unique<Capture>(bytes));
  writer.add(block);
  static_cast<void>(writer.close());
  return {bytes, bytes + bytes};
}

}  // namespace
}  // namespace outfall

OUTFALL_FUZZ_TARGET(outfall::seeds, outfall::parse, outfall::Error)
