#pragma once

#include <string>
#include <vector>

namespace outfall::mysql {

inline constexpr unsigned binary_collation = 63;

// A short binlog named binlog.000001, and what `decode` makes of it.
struct Sample {
  bool is_mariadb;
  std::string events;
  std::vector<std::string> decoded;
};

// Together they have every type of column, and every kind of event that holds changes.
[[nodiscard]] std::vector<Sample> samples(bool with_checksums);

}  // namespace outfall::mysql
