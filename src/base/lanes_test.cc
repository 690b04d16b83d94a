#include "base/lanes.h"

#include <gtest/gtest.h>

namespace outfall {
namespace {

TEST(Lanes, FindAByteAtAnyPlaceOfATextAndNoneBesideIt) {
  const auto is_mark = [](Lanes bytes) { return (bytes == '!') | (bytes == 0); };
  for (std::size_t size = 0; size < 50; ++size) {
    for (std::size_t place = 0; place <= size; ++place) {
      std::string bytes = "!";
      for (std::size_t at = 0; at <= size; ++at)
        bytes += at == place || at == size ? '!' : static_cast<char>('A' + at);
      const std::string_view text = std::string_view(bytes).substr(1, size);
      std::string copy(size + 2, '!');
      EXPECT_EQ(any_byte(text, is_mark), place < size) << bytes;
      EXPECT_EQ(copy_finds(text, copy.data() + 1, is_mark), place < size) << bytes;
      EXPECT_EQ(copy, bytes);
    }
  }
}

}  // namespace
}  // namespace outfall
