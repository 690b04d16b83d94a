#pragma once

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "base/fail.h"

// What fuzz targets share. See scripts/fuzz.sh.
namespace outfall::fuzzing {

inline int write_seeds(const std::vector<std::string>& seeds) {
  const char* const directory = std::getenv("FUZZ_SEEDS");
  for (std::size_t i = 0; directory != nullptr && i < seeds.size(); ++i)
    std::ofstream(fmt::format("{}/seed-{}", directory, i)) << seeds[i];
  return 0;
}

// `parse` gets the input, and may throw a `Refusal`. Any other exception is a finding.
template <class Refusal>
int run(const std::uint8_t* data, std::size_t size, void (*parse)(std::string_view)) try {
  parse({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const Refusal&) {
  return 0;
}

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace outfall::fuzzing

// Makes a target of `seeds`, which returns valid inputs, and of `parse`.
#define OUTFALL_FUZZ_TARGET(seeds, parse, Refusal)                                                      \
  extern "C" int LLVMFuzzerInitialize(int*, char***) { return outfall::fuzzing::write_seeds(seeds()); } \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {                   \
    return outfall::fuzzing::run<Refusal>(data, size, parse);                                           \
  }
