#pragma once

#include <string>
#include <unordered_map>

#include "outfall/policies.h"

namespace outfall {

// For `success_file`: follows, in one task, which partitions get records and how far each split has got.
class PartitionClock {
 public:
  PartitionClock(BoltContext& context, const Partitioner& partitioner)
      : context_(context), partitioner_(partitioner) {}

  // Within a block, an address stands for one split.
  void begin_block() { last_split_ = nullptr; }
  // For a record that was written.
  void note(const Tuple& tuple, std::string_view partition, std::int64_t time_ms);
  void finish_batch();

 private:
  struct SplitTimes {
    std::int64_t last_ms = INT64_MIN;
    std::int64_t reached_ms = INT64_MIN;
    std::uint64_t batch = 0;  // The last that had its records.
  };
  struct PartitionEnd {
    std::int64_t end_ms = INT64_MIN;
    std::uint64_t records = 0;
  };

  BoltContext& context_;
  const Partitioner& partitioner_;
  std::unordered_map<std::string, SplitTimes> splits_;
  std::unordered_map<std::string, PartitionEnd> partitions_;
  const Split* last_split_ = nullptr;
  SplitTimes* last_times_ = nullptr;
  std::string last_partition_;
  PartitionEnd* last_end_ = nullptr;
};

}  // namespace outfall
