#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "outfall/error.h"
#include "store/store.h"

// Expects the statement to throw a one-line Error of that kind, whose message holds `words`.
#define EXPECT_ERROR(statement, expected_kind, words)                             \
  EXPECT_THAT([&] { (void)(statement); },                                         \
              ::testing::Throws<::outfall::Error>(::testing::AllOf(               \
                  ::testing::Property(&Error::kind, Error::Kind::expected_kind),  \
                  ::testing::Property(&Error::what, ::testing::HasSubstr(words)), \
                  ::testing::Property(&Error::what, ::testing::Not(::testing::HasSubstr("\n"))))))

namespace outfall::fixtures {

// Throws if the variable is not set.
[[nodiscard]] std::string required_environment(const char* name);
[[nodiscard]] std::string random_bytes(std::size_t size, std::uint64_t seed = 1);

// A new directory, removed at the end.
class Scratch : public Location {
 public:
  // Below the local or the HDFS /tmp.
  explicit Scratch(bool in_hdfs);
  Scratch(const Scratch&) = delete;
  ~Scratch();
};

// Sets an environment variable for its lifetime.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

using Properties = std::map<std::string, std::string>;

// Opens a store with only these Hadoop properties.
[[nodiscard]] Location open_with(const Properties& properties, const std::string& url);

}  // namespace outfall::fixtures
