#pragma once

#include "outfall/error.h"
#include "sink/file_namer.h"
#include "sink/file_policies.h"
#include "sink/open_files.h"
#include "sink/partition_clock.h"

namespace outfall {

// One task of the file sink: applies the policies to each record, and stages the files at each boundary.
class SinkTask final : public BlockBolt {
 public:
  SinkTask(const SinkOptions& options, const Chosen<RecordFormat>& format, BoltContext& context,
           const FileDestination& destination, SharedWork& shared);

  void execute(const Block& input) override;
  void wake() override;
  void finish_batch(const Boundary& boundary) override;

 private:
  // False if the tuple was skipped or rejected.
  bool write(const Tuple& tuple, std::string_view partition, Clock::time_point now);
  enum class Appended { yes, no, too_wide };
  Appended append(const Tuple& tuple, OpenFile& file);
  Appended append_row(const Tuple& tuple, OpenFile& file);
  void reject(const Tuple& tuple, const Failure& failure);
  [[nodiscard]] bool rotation_due(const FileProgress& file) const {
    return limits_ != nullptr ? limits_->due(file) : rotation_->due(file);
  }
  void wake_for(const OpenFile& file, Clock::time_point earliest);
  void publish_within(Duration delay);

  BoltContext& context_;
  std::unique_ptr<RotationPolicy> rotation_;
  const RotationLimits* limits_;  // The same if it is of this class, which saves a call for each record.
  std::unique_ptr<SyncPolicy> sync_;
  std::unique_ptr<RecordFormat> format_;
  std::unique_ptr<Partitioner> partitioner_;
  RecordTime time_;
  std::optional<PartitionClock> clock_;
  std::optional<TaskTables> tables_;
  const bool takes_rows_;
  Field value_{"value"};
  FileNamer namer_;
  OpenFiles files_;
};

}  // namespace outfall
