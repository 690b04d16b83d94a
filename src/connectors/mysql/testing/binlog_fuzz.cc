// The first byte chooses the server, and the rest is events.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "base/fail.h"
#include "connectors/mysql/testing/decode.h"
#include "connectors/mysql/testing/samples.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const directory = std::getenv("FUZZ_SEEDS");
  if (directory == nullptr) return 0;
  int number = 0;
  for (const auto& sample : outfall::mysql::samples(false))
    std::ofstream(fmt::format("{}/seed-{}", directory, ++number)) << sample.is_mariadb << sample.events;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  outfall::unless(outfall::Error::Kind::failed, [&] {
    static_cast<void>(
        outfall::mysql::decode({reinterpret_cast<const char*>(data) + 1, size - 1}, data[0] % 2 != 0));
  });
  return 0;
}
