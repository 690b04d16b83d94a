#pragma once

#include <optional>

#include "connectors/kafka/group_member.h"
#include "connectors/kafka/partition_readers.h"

namespace outfall::kafka {

// Decides which partitions a task reads, and when a drain is complete.
class KafkaSpout final : public Spout {
 public:
  explicit KafkaSpout(const KafkaOptions& options) : options_(options) {}

  void open(SpoutContext& context) override;
  Next next() override;
  void committed(const Positions& positions) override;
  void rewind() override;

 private:
  void make_member(const std::vector<Partition>& partitions);
  void rejoin_group();
  void follow_group();
  void choose_partitions();
  [[nodiscard]] bool drained();
  void report_progress();

  const KafkaOptions& options_;
  SpoutContext* context_ = nullptr;
  std::optional<PartitionReaders> readers_;
  std::optional<GroupMember> group_;

  // For a drain: where each partition ended at the start, and where this task first saw it.
  std::optional<Offsets> ends_;
  Offsets starts_;

  std::optional<std::vector<Partition>> assigned_;  // By the group; empty until it has.
  bool rebalancing_ = false;
  bool releasing_ = false;
  bool reading_all_ = false;  // As the only worker, without regard to the group.
  Clock::time_point next_choice_;
  Clock::time_point next_report_;
};

}  // namespace outfall::kafka
