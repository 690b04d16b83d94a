#pragma once

#include "sink/open_files.h"

namespace outfall {

// One task of the file sink: applies the policies to each record, and stages the files at each boundary.
class SinkTask final : public BlockBolt {
 public:
  SinkTask(const SinkOptions& options, BoltContext& context, const FileDestination& destination,
           Pool& compressing, Pool& writing);

  void execute(const Block& input) override;
  void wake() override;
  void finish_batch(const Boundary& boundary) override;

 private:
  void write(const Tuple& tuple, OpenFile& file, Clock::time_point now);
  void wake_for(const OpenFile& file, Clock::time_point earliest);
  void publish_within(Duration delay);

  const SinkOptions& options_;
  BoltContext& context_;
  const RotationLimits rotation_;
  const SyncPolicy* sync_;
  std::unique_ptr<RecordFormat> format_;
  std::unique_ptr<Partitioner> partitioner_;
  std::unique_ptr<FileNameFormat> names_;
  OpenFiles files_;
};

}  // namespace outfall
