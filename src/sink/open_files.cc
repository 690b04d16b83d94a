#include "sink/open_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr std::size_t plain_chunk_size = 512 << 10;
// A chunk is sent this much before it is full, so that the record that fills it seldom makes it grow.
constexpr std::size_t chunk_slack = 16 << 10;
// With more open files than one for each of these bytes of memory, the batch ends early.
constexpr std::size_t memory_per_file = 4 << 10;
// And so it does when the spill file is this many times the memory.
constexpr std::uint64_t spill_per_memory = 32;
constexpr std::size_t settling_bytes = 16 << 20;

// Enough to keep every core compressing, and little enough to stay in the processor's cache.
std::size_t backlog_memory(std::size_t memory) {
  return std::min(memory / 4, std::max<std::size_t>(2, core_count()) * (4 << 20));
}

}  // namespace

OpenFiles::OpenFiles(const SinkOptions& options, BoltContext& context, const FileDestination& destination,
                     SharedWork& shared)
    : options_(options),
      context_(context),
      chunk_size_(std::max(options.codec ? options.codec->chunk_size() : plain_chunk_size, 2 * chunk_slack) -
                  chunk_slack),
      buffer_memory_(context.info().memory / (options.writes_groups() ? 4 : 2)),
      // A group is as large as its memory, so one file streams and the others wait in the spill file.
      most_connected_(options.writes_groups() ? 1 : options.max_open_files),
      young_bytes_(options.takes_rows() ? std::min(settling_bytes, buffer_memory_ / 2) : 0),
      area_(destination, context.run(), context.info().component, options.codec.get()),
      // One for the file that streams, and one for a file that catches up.
      containers_{options.container, context.info().memory / 16 * 5,
                  std::max(1, core_count() / context.info().count)},
      backlog_(shared.compressing, shared.writing, backlog_memory(context.info().memory)) {}

OpenFile* OpenFiles::find(std::string_view partition) {
  const auto found = files_.find(partition);
  return found == files_.end() ? nullptr : found->second.get();
}

OpenFile& OpenFiles::find_or_open(std::string_view partition) {
  last_ = find(partition);
  if (last_ == nullptr) {
    if (files_.size() > options_.max_open_files + context_.info().memory / memory_per_file)
      context_.request_commit();
    auto file = std::make_unique<OpenFile>(OpenFile{.partition = std::string(partition)});
    last_ = file.get();
    files_.emplace(last_->partition, std::move(file));
  }
  return *last_;
}

std::vector<std::string> OpenFiles::partitions() const {
  std::vector<std::string> result;
  result.reserve(files_.size());
  for (const auto& [partition, file] : files_) result.emplace_back(partition);
  return result;
}

void OpenFiles::name(OpenFile& file, std::string name) {
  file.pipeline = std::make_shared<FilePipeline>(backlog_, area_, containers_, std::move(name));
}

void OpenFiles::relieve(OpenFile& file) {
  if (file.chunk.size() >= chunk_size_) {
    if (is_young(file)) {
      file.held_bytes += file.chunk.capacity();
      file.held.push_back(std::move(file.chunk));
    } else {
      if (!try_connect(file)) close_stale_file();
      send_chunk(file, true);
    }
    if (buffered_ < buffer_memory_ / 2) {
      file.chunk.reserve(chunk_size_ + chunk_slack);
      buffered_ += file.chunk.capacity();
    }
  }
  if (buffered_ <= buffer_memory_) return;
  // The largest go first, so that chunks stay as large as the memory allows.
  std::vector<OpenFile*> by_size;
  by_size.reserve(files_.size());
  for (const auto& [partition, other] : files_) by_size.push_back(other.get());
  std::ranges::sort(by_size, std::greater(),
                    [](const OpenFile* other) { return other->held_bytes + other->chunk.capacity(); });
  for (auto next = by_size.begin(); next != by_size.end() && buffered_ > buffer_memory_ / 4 * 3; ++next) {
    send_chunk(**next, true);
  }
}

void OpenFiles::send_chunk(OpenFile& file, bool may_spill) {
  const bool spills = may_spill && file.unsent_bytes() > 0 && (is_young(file) || !try_connect(file));
  for (Buffer& chunk : take_chunks(file)) send(file, std::move(chunk), spills);
}

std::vector<Buffer> OpenFiles::take_chunks(OpenFile& file) {
  buffered_ -= std::exchange(file.held_bytes, 0) + file.chunk.capacity();
  if (Buffer last = std::move(file.chunk); !last.empty()) file.held.push_back(std::move(last));
  return std::exchange(file.held, {});
}

void OpenFiles::send(OpenFile& file, Buffer chunk, bool spills) {
  if (spills && !spill_) spill_ = std::make_shared<Spill>();
  if (spills && spill_->size() > spill_per_memory * context_.info().memory) context_.request_commit();
  file.sent_bytes += chunk.size();
  file.pipeline->write(std::move(chunk), spills ? spill_ : nullptr);
  backlog_.wait_for_room();
  note_sizes(file, file.pipeline->sizes());
}

void OpenFiles::note_sizes(OpenFile& file, FilePipeline::Sizes sizes) {
  file.compressed = sizes;
  // Rounded down, so that an estimate seldom reaches a limit that the file has not.
  if (sizes.raw > 0) stored_per_kb_ = std::max<std::uint64_t>(1, (sizes.stored << 10) / sizes.raw);
}

void OpenFiles::measure(OpenFile& file) {
  // A container's size is known only once it has begun.
  if (options_.container != nullptr ? !try_connect(file, 1) : !options_.codec) return;
  send_chunk(file, true);
  note_sizes(file, file.pipeline->sizes_after(file.sent_bytes));
  file.progress.stored_bytes = file.compressed.stored;
  // Measuring ends a group, and a file that is nearly full is better closed than given a tiny one.
  if (options_.writes_groups()) file.progress.stored_bytes += file.compressed.stored / 16;
}

bool OpenFiles::try_connect(OpenFile& file, std::size_t spare) {
  if (!file.connected && connected_.size() < most_connected_ + spare) {
    file.connected = true;
    connected_.push_back(&file);
    file.pipeline->connect(options_.sync.has_value());
    if (options_.container != nullptr) file.pipeline->begin(start_of(file));
  }
  return file.connected;
}

FileStart OpenFiles::start_of(OpenFile& file) const {
  FileStart start{options_.compression};
  if (options_.takes_rows()) {
    schema::Table::Columns columns = file.table->table->settle();
    start.schema = std::move(columns.schema);
    file.schema_version = columns.version;
  }
  return start;
}

// A backlog moves through its hours and does not come back, so the hours behind it give way.
void OpenFiles::close_stale_file() {
  OpenFile& oldest = **std::ranges::min_element(connected_, {}, &OpenFile::last_used);
  if (raw_bytes_ - oldest.last_used > context_.info().memory) close(oldest);
}

void OpenFiles::show(OpenFile& file) {
  file.progress.unsynced_records = 0;
  if (!try_connect(file)) {
    return log::warn_once(
        fmt::format("'{}' has more partitions than max_open_files: the others appear at each commit",
                    context_.info().component));
  }
  const std::size_t size = file.chunk.size();
  send_chunk(file, false);
  file.pipeline->show(options_.sync->to_disk);
  file.chunk.reserve(size + size / 8);
  buffered_ += file.chunk.capacity();
}

void OpenFiles::close(OpenFile& file) {
  if (options_.container != nullptr && file.pipeline && !file.connected) {
    if (options_.writes_groups()) {
      file.pipeline->write_whole(start_of(file), take_chunks(file));
    } else {
      file.pipeline->begin(start_of(file));
    }
  }
  send_chunk(file, false);
  if (file.pipeline) closed_.push_back(file.pipeline->close(file.progress.records));
  std::erase(connected_, &file);
  if (last_ == &file) last_ = nullptr;
  files_.erase(files_.find(file.partition));
  if (options_.writes_groups()) backlog_.wait_for_room();
}

bool OpenFiles::all_can_stay_open() const {
  return files_.size() <= (options_.files_can_outlive_commits() ? options_.max_open_files : 0);
}

std::vector<FilePipeline::Outputs> OpenFiles::end_batch(bool close_all) {
  std::vector<FilePipeline::Outputs> outputs;
  for (const std::string& partition : partitions()) {
    OpenFile& file = *find(partition);
    if (close_all || !file.pipeline || !options_.files_can_outlive_commits() || !try_connect(file)) {
      close(file);
      continue;
    }
    send_chunk(file, false);
    file.progress.unsynced_records = 0;
    outputs.push_back(file.pipeline->sync(file.progress.records));
  }
  spill_.reset();
  std::ranges::move(outputs, std::back_inserter(closed_));
  return std::exchange(closed_, {});
}

}  // namespace outfall
