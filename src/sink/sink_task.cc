#include "sink/sink_task.h"

#include <algorithm>

#include "base/times.h"
#include "sink/blame.h"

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

SinkTask::SinkTask(const SinkOptions& options, const Chosen<RecordFormat>& format, BoltContext& context,
                   const FileDestination& destination, SharedWork& shared)
    : context_(context),
      rotation_(options.rotate.for_task(context)),
      limits_(dynamic_cast<const RotationLimits*>(rotation_.get())),
      sync_(options.sync ? options.sync->policy.for_task(context) : nullptr),
      format_(format.for_task(context)),
      partitioner_(options.partition ? options.partition->for_task(context) : nullptr),
      time_(options.time),
      takes_rows_(options.takes_rows()),
      namer_(options, format_->extension(), destination, context),
      files_(options, context, destination, shared) {
  if (takes_rows_ || options.table.given) tables_.emplace(shared.tables, options, context);
  if (options.actions.success) clock_.emplace(context, *partitioner_);
}

void SinkTask::execute(const Block& input) {
  const Clock::time_point now = Clock::now();
  const std::int64_t arrival_ms = now_ms();
  if (clock_) clock_->begin_block();
  for (std::size_t row = 0, rows = input.size(); row < rows; ++row) {
    const Tuple tuple = input[row];
    std::string_view partition;
    std::int64_t time_ms = 0;
    try {
      if (partitioner_) partition = partitioner_->partition(tuple, time_ms = time_.of(tuple, arrival_ms));
    } catch (const Failure& failure) {
      reject(tuple, failure);
      continue;
    }
    if (write(tuple, partition, now) && clock_) clock_->note(tuple, partition, time_ms);
  }
}

void SinkTask::reject(const Tuple& tuple, const Failure& failure) {
  if (dynamic_cast<const ReportedFailure*>(&failure) != nullptr) context_.report_error(failure.what());
  context_.reject(tuple, failure.what());
}

SinkTask::Appended SinkTask::append_row(const Tuple& tuple, OpenFile& file) {
  if (tuple.stream().raw && value_.of(tuple).is_null()) {
    context_.count("tombstones skipped", 1);
    return Appended::no;
  }
  return tables_->write(tuple, *file.table, file.chunk) <= file.schema_version ? Appended::yes
                                                                               : Appended::too_wide;
}

inline SinkTask::Appended SinkTask::append(const Tuple& tuple, OpenFile& file) try {
  if (file.progress.records == 0) [[unlikely]] {
    namer_.check_partition(file.partition);
    if (tables_) file.table = &tables_->of_partition(file.partition);
    format_->write_header(tuple.stream(), file.chunk);
  }
  if (takes_rows_) return append_row(tuple, file);
  if (file.table != nullptr) tables_->check(tuple, *file.table);
  return format_->write(tuple, file.chunk) ? Appended::yes : Appended::no;
} catch (const Failure& failure) {
  reject(tuple, failure);
  return Appended::no;
}

bool SinkTask::write(const Tuple& tuple, std::string_view partition, Clock::time_point now) {
  OpenFile& file = files_.file_of(partition);
  const std::size_t old_size = file.chunk.size();
  const std::size_t old_capacity = file.chunk.capacity();
  if (const Appended appended = append(tuple, file); appended != Appended::yes) [[unlikely]] {
    file.chunk.resize(old_size);
    files_.grew(file, 0, old_capacity);
    if (appended == Appended::no) return false;
    files_.close(file);
    publish_within(publish_delay);
    return write(tuple, partition, now);
  }

  FileProgress& progress = file.progress;
  progress.last_write = now;
  if (progress.unsynced_records++ == 0) [[unlikely]] {
    progress.first_unsynced = now;
    if (progress.records == 0) {
      progress.opened = now;
      files_.name(file, namer_.next(file.partition));
    }
    wake_for(file, now);
  }
  ++progress.records;
  files_.grew(file, file.chunk.size() - old_size, old_capacity);

  if (rotation_due(progress) && (files_.measure(file), rotation_due(progress))) [[unlikely]] {
    files_.close(file);
    publish_within(publish_delay);
  } else if (sync_ != nullptr && sync_->due(progress)) {
    files_.show(file);
  }
  return true;
}

void SinkTask::wake_for(const OpenFile& file, Clock::time_point earliest) {
  for (const FilePolicy* policy : std::initializer_list<const FilePolicy*>{rotation_.get(), sync_.get()}) {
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
    if (has_passed(rotation_.get(), file.progress, now)) {
      files_.close(file);
      closed_any = true;
      continue;
    }
    if (has_passed(sync_.get(), file.progress, now)) files_.show(file);
    wake_for(file, now + shortest_sleep);
  }
  if (closed_any) publish_within(Duration(0));
}

void SinkTask::finish_batch(const Boundary& boundary) {
  if (clock_) clock_->finish_batch();
  const bool close_all = boundary.cause == Boundary::Cause::last ||
                         (boundary.cause == Boundary::Cause::scheduled && rotation_->rotates_with_commits());
  context_.stage([pending = files_.end_batch(close_all), sink = "'" + context_.info().component + "'"] {
    std::vector<Output> outputs;
    // What a user's codec threw may come out only here.
    blame(sink, [&] {
      for (const FilePipeline::Outputs& file : pending)
        std::ranges::copy(file.get(), std::back_inserter(outputs));
    });
    return outputs;
  });
}

}  // namespace outfall
