#include "sink/partition_clock.h"

#include <algorithm>

#include "base/times.h"
#include "outfall/spout.h"

namespace outfall {

void PartitionClock::note(const Tuple& tuple, std::string_view partition, std::int64_t time_ms) {
  if (last_end_ == nullptr || partition != last_partition_)
    last_end_ = &partitions_[last_partition_ = partition];
  if (time_ms >= last_end_->end_ms) last_end_->end_ms = partitioner_.end_ms(time_ms).value();
  ++last_end_->records;

  if (tuple.origin() == nullptr) return;
  if (const Split* split = tuple.origin()->split; split != last_split_) {
    last_split_ = split;
    last_times_ = &splits_[Passage::split_key(split->source(), split->name())];
    last_times_->batch = context_.batch();
  }
  // It takes two records in a row, so that one from the far future moves nothing.
  const std::int64_t before_ms = std::exchange(last_times_->last_ms, time_ms);
  last_times_->reached_ms = std::max(last_times_->reached_ms, std::min(before_ms, time_ms));
}

void PartitionClock::finish_batch() {
  constexpr std::size_t most_silent_splits = 10'000;
  if (partitions_.empty()) return;
  Passage passage;
  const std::int64_t completed_until_ms = context_.completed_until_ms();
  for (const auto& [partition, end] : std::exchange(partitions_, {})) {
    passage.partitions.emplace(partition, end.end_ms);
    if (end.end_ms <= completed_until_ms) context_.count("late records", end.records);
  }
  last_end_ = nullptr;

  const std::int64_t now = now_ms();
  for (auto& [split, times] : splits_) {
    if (times.batch == context_.batch())
      passage.splits.emplace(split, std::min(std::exchange(times.reached_ms, INT64_MIN), now));
  }
  if (splits_.size() > passage.splits.size() + most_silent_splits)
    std::erase_if(splits_, [&](const auto& split) { return split.second.batch != context_.batch(); });
  context_.note_passage(std::move(passage));
}

}  // namespace outfall
