#include "connectors/filter/members.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <set>

namespace outfall::filter {
namespace {

TEST(Members, HasWhatASetHas) {
  std::mt19937 random(5);
  // Up there, a thousand neighbours share one double.
  for (const std::int64_t base : {std::int64_t{-2000}, std::numeric_limits<std::int64_t>::max() - 4000}) {
    Members members;
    std::set<std::int64_t> added;
    for (int i = 0; i < 2000; ++i) {
      const std::int64_t number = *added.insert(base + static_cast<int>(random() % 4000)).first;
      members.add(std::to_string(number));
      members.add("n" + std::to_string(number));
    }
    for (std::int64_t number = base; number < base + 4000; ++number) {
      ASSERT_EQ(members.has(number), added.contains(number)) << number;
      ASSERT_EQ(members.has(std::to_string(number)), added.contains(number)) << number;
      ASSERT_EQ(members.has("n" + std::to_string(number)), added.contains(number)) << number;
    }
  }
}

TEST(Members, NumbersAreEqualHoweverTheyAreWritten) {
  Members members;
  for (const char* member : {"-0.0", "007", "1e3", "2.5", "", "true", "89860000000000000001"})
    members.add(member);

  for (const Value& value : std::vector<Value>{0, 7.0, "+7", 1000, "2.50", "", true, "89860000000000000001"})
    EXPECT_TRUE(members.has(value)) << value.to_string();
  for (const Value& value : std::vector<Value>{{}, 2, false, "7a", "89860000000000000002"})
    EXPECT_FALSE(members.has(value)) << value.to_string();
}

}  // namespace
}  // namespace outfall::filter
