#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "outfall/bolt.h"
#include "sink/file_pipeline.h"
#include "sink/shared_work.h"

namespace outfall {

// The file that a partition's records are going to.
struct OpenFile {
  std::string partition;
  Buffer chunk;  // Records that have not been sent on yet.
  FileProgress progress;
  std::shared_ptr<FilePipeline> pipeline;  // Null until it has a record, and so a name.
  bool connected = false;                  // It holds one of the task's connections to the store.
  std::uint64_t sent_bytes = 0;            // Raw.
  FilePipeline::Sizes compressed;
  std::uint64_t last_used = 0;  // In raw bytes through the task.

  schema::TableUse* table = nullptr;          // Null if the sink has no schemas.
  std::uint64_t schema_version = UINT64_MAX;  // Once its header is fixed: the latest whose rows it can take.
  std::vector<Buffer> held;                   // Full chunks of a container that has not begun.
  std::size_t held_bytes = 0;                 // Their capacity.

  [[nodiscard]] std::uint64_t unsent_bytes() const { return held_bytes + chunk.size(); }
};

// One task's open files, kept within its memory and its number of connections.
class OpenFiles {
 public:
  OpenFiles(const SinkOptions& options, BoltContext& context, const FileDestination& destination,
            SharedWork& shared);

  // Opens one if need be. The reference lasts until that file is closed, which any other call here may do.
  OpenFile& file_of(std::string_view partition) {
    return last_ != nullptr && last_->partition == partition ? *last_ : find_or_open(partition);
  }
  void name(OpenFile& file, std::string name);

  // After a record of `size` bytes was added to a chunk whose capacity was `old_capacity`.
  void grew(OpenFile& file, std::size_t size, std::size_t old_capacity) {
    file.last_used = raw_bytes_ += size;
    buffered_ += file.chunk.capacity() - old_capacity;
    if (file.chunk.size() >= chunk_size_ || buffered_ > buffer_memory_) [[unlikely]] {
      relieve(file);
    }
    const std::uint64_t pending = file.sent_bytes + file.unsent_bytes() - file.compressed.raw;
    file.progress.stored_bytes = file.compressed.stored + (pending * stored_per_kb_ >> 10);
  }
  // Replaces the estimate of its stored size by the truth, for which it may wait.
  void measure(OpenFile& file);

  // Makes it readable as far as it goes, if it has or can get a connection.
  void show(OpenFile& file);
  void close(OpenFile& file);
  // Whether a commit now would leave every file open.
  [[nodiscard]] bool all_can_stay_open() const;
  // Closes all files, or just those that cannot outlive the commit. Returns what the commit will cover.
  [[nodiscard]] std::vector<FilePipeline::Outputs> end_batch(bool close_all);

  // For going through the files while closing some.
  [[nodiscard]] std::vector<std::string> partitions() const;
  [[nodiscard]] OpenFile* find(std::string_view partition);

 private:
  OpenFile& find_or_open(std::string_view partition);
  void relieve(OpenFile& file);
  void send_chunk(OpenFile& file, bool may_spill);
  void send(OpenFile& file, Buffer chunk, bool spills);
  [[nodiscard]] bool is_young(const OpenFile& file) const {
    return !file.connected && file.sent_bytes + file.unsent_bytes() < young_bytes_;
  }
  bool try_connect(OpenFile& file, std::size_t spare = 0);
  [[nodiscard]] std::vector<Buffer> take_chunks(OpenFile& file);
  // Fixes a container's schema.
  [[nodiscard]] FileStart start_of(OpenFile& file) const;
  void close_stale_file();
  void note_sizes(OpenFile& file, FilePipeline::Sizes sizes);

  const SinkOptions& options_;
  BoltContext& context_;
  const std::size_t chunk_size_;
  const std::size_t buffer_memory_;
  const std::size_t most_connected_;
  // A container waits for this much before it begins, so that its schema can settle.
  const std::size_t young_bytes_;
  std::size_t buffered_ = 0;
  std::uint64_t raw_bytes_ = 0;
  std::uint64_t stored_per_kb_ = 1024;  // Of raw bytes, as the codec last did.

  StagingArea area_;
  ContainerWork containers_;
  Backlog backlog_;
  std::shared_ptr<Spill> spill_;
  std::unordered_map<std::string_view, std::unique_ptr<OpenFile>> files_;
  std::vector<OpenFile*> connected_;
  OpenFile* last_ = nullptr;
  std::vector<FilePipeline::Outputs> closed_;
};

}  // namespace outfall
