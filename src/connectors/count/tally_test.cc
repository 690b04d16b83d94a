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
  std::vector<std::string> texts(3000);
  for (std::string& text : texts) text = std::to_string(random());
  for (const std::size_t width : {0, 1, 2, 3}) {
    Tally tally(width);
    std::map<std::string, std::int64_t> expected;
    for (int round = 0; round < 300; ++round) {
      std::vector<std::int64_t> counts(1 + random() % Tally::keys_at_once);
      std::vector<Value> keys(counts.size() * width);
      for (Value& value : keys)
        value = random() % 3 == 0 ? Value(texts[random() % texts.size()]) : alike[random() % alike.size()];
      for (std::size_t i = 0; i < counts.size(); ++i) {
        counts[i] = 1 + static_cast<int>(random() % 3);
        expected[show(std::span(keys).subspan(i * width, width))] += counts[i];
      }
      tally.add(keys, counts);
    }
    std::map<std::string, std::int64_t> counted;
    tally.drain([&](auto key, std::int64_t count) { EXPECT_TRUE(counted.emplace(show(key), count).second); });
    EXPECT_EQ(counted, expected);
    EXPECT_EQ(tally.footprint(), 0U);
  }
}

}  // namespace
}  // namespace outfall::count
