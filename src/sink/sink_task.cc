#include "sink/sink_task.h"

#include <algorithm>

#include "base/times.h"
#include "sink/file_names.h"
#include "sink/partitioner.h"

namespace outfall {
namespace {

// Files that fill up quickly share a commit.
constexpr Duration publish_delay{1000};
// So that a thousand files with a thousand deadlines do not mean a thousand rounds.
constexpr Duration shortest_sleep{5};

bool has_passed(const FilePolicy* policy, const FileProgress& file, Clock::time_point now) {
  return policy != nullptr && policy->deadline(file).value_or(Clock::time_point::max()) <= now;
}

}  // namespace

SinkTask::SinkTask(const SinkOptions& options, BoltContext& context, const FileDestination& destination,
                   Pool& compressing, Pool& writing)
    : options_(options),
      context_(context),
      rotation_(options.rotate.under(context.info().commit_every)),
      sync_(options.sync ? &*options.sync : nullptr),
      format_(options.format.make(context)),
      partitioner_(options.partition ? std::make_unique<TemplatePartitioner>(*options.partition) : nullptr),
      names_(options.file_name
                 ? make_template_names(*options.file_name, options.root, context)
                 : make_default_names(options.format.extension + options.codec_extension, context)),
      files_(options, context, destination, compressing, writing) {}

void SinkTask::execute(const Block& input) {
  const Clock::time_point now = Clock::now();
  const std::int64_t arrival_ms = now_ms();
  for (std::size_t row = 0, rows = input.size(); row < rows; ++row) {
    const Tuple tuple = input[row];
    std::string_view partition;
    if (partitioner_) {
      const bool by_arrival = options_.arrival_time || tuple.origin() == nullptr;
      partition = partitioner_->partition(tuple, by_arrival ? arrival_ms : tuple.origin()->time_ms);
    }
    write(tuple, files_.file_of(partition), now);
  }
}

void SinkTask::write(const Tuple& tuple, OpenFile& file, Clock::time_point now) {
  const std::size_t old_size = file.chunk.size();
  const std::size_t old_capacity = file.chunk.capacity();
  if (!format_->write(tuple, file.chunk)) return files_.grew(file, 0, old_capacity);

  FileProgress& progress = file.progress;
  progress.last_write = now;
  if (progress.unsynced_records++ == 0) [[unlikely]] {
    progress.first_unsynced = now;
    if (progress.records == 0) {
      progress.opened = now;
      files_.name(file, in_partition(file.partition, names_->next_name(file.partition)));
    }
    wake_for(file, now);
  }
  ++progress.records;
  files_.grew(file, file.chunk.size() - old_size, old_capacity);

  if (rotation_.due(progress) && (files_.measure(file), rotation_.due(progress))) [[unlikely]] {
    files_.close(file);
    publish_within(publish_delay);
  } else if (sync_ != nullptr && sync_->due(progress)) {
    files_.show(file);
  }
}

void SinkTask::wake_for(const OpenFile& file, Clock::time_point earliest) {
  for (const FilePolicy* policy : {static_cast<const FilePolicy*>(&rotation_), sync_}) {
    const auto deadline = policy != nullptr ? policy->deadline(file.progress) : std::nullopt;
    if (deadline) context_.wake_at(std::max(*deadline, earliest));
  }
}

// A closed file is published by the next commit. That is brought forward unless it would cut others short.
void SinkTask::publish_within(Duration delay) {
  if (files_.all_can_stay_open()) context_.request_commit(delay);
}

void SinkTask::wake() {
  const Clock::time_point now = Clock::now();
  bool closed_any = false;
  for (const std::string& partition : files_.partitions()) {
    OpenFile& file = *files_.find(partition);
    if (file.progress.records == 0) continue;
    if (has_passed(&rotation_, file.progress, now)) {
      files_.close(file);
      closed_any = true;
      continue;
    }
    if (has_passed(sync_, file.progress, now)) files_.show(file);
    wake_for(file, now + shortest_sleep);
  }
  if (closed_any) publish_within(Duration(0));
}

void SinkTask::finish_batch(const Boundary& boundary) {
  const bool close_all = boundary.cause == Boundary::Cause::last ||
                         (boundary.cause == Boundary::Cause::scheduled && rotation_.with_commits);
  context_.stage([pending = files_.end_batch(close_all)] {
    std::vector<Output> outputs;
    for (const FilePipeline::Outputs& file : pending)
      std::ranges::copy(file.get(), std::back_inserter(outputs));
    return outputs;
  });
}

}  // namespace outfall
