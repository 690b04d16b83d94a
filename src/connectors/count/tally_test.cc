#include "connectors/count/tally.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace outfall::count {
namespace {

std::string show(std::span<const Value> key) {
  std::string text;
  for (const Value& value : key)
    text += std::to_string(static_cast<int>(value.type())) + ':' + value.to_string() + '|';
  return text;
}

TEST(Tally, CountsAsAMapDoes) {
  std::mt19937 random(7);
  // Keys that differ only in type, or in where one value ends.
  const std::vector<Value> alike{{}, "", "1", "11", 1, 1.0, true, false, 0, Value::json("1")};
  Tally tally;
  for (const std::size_t width : {0, 1, 2, 3}) {
    std::map<std::string, std::int64_t> expected;
    for (int i = 0; i < 10'000; ++i) {
      const std::string text = std::to_string(random() % 3000);
      std::vector<Value> key(width);
      for (Value& value : key) value = random() % 3 == 0 ? Value(text) : alike[random() % alike.size()];
      tally.add(key);
      ++expected[show(key)];
    }
    std::map<std::string, std::int64_t> counted;
    tally.drain([&](auto key, std::int64_t count) { EXPECT_TRUE(counted.emplace(show(key), count).second); });
    EXPECT_EQ(counted, expected);
    EXPECT_EQ(tally.footprint(), 0U);
  }
}

}  // namespace
}  // namespace outfall::count
