#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "outfall/bolt.h"
#include "outfall/bytes.h"
#include "outfall/sink.h"

// The choices that the file sink makes, under Storm's names. docs/policies.md has the rules.
namespace outfall {

// Each task has its own instance, whose calls never overlap. One more is made when the topology is read, and
// is never prepared: a constructor checks options, and touches no server.
class TaskPolicy {
 public:
  virtual ~TaskPolicy() = default;
  virtual void prepare(TaskContext& /*context*/) {}
};

class RecordFormat : public TaskPolicy {
 public:
  // Appends one record and returns true, or returns false to skip the tuple. A Failure rejects it. What was
  // appended for a skipped or rejected tuple is taken back.
  virtual bool write(const Tuple& tuple, Buffer& out) = 0;
  // Appends what stands before a file's first record.
  virtual void write_header(const Stream& /*stream*/, Buffer& /*out*/) {}

  [[nodiscard]] virtual std::string extension() const { return ".txt"; }
  // Must name each field that is taken by name from records that name their own, as JSON's do.
  [[nodiscard]] virtual Reads reads() const { return {.all = true}; }
  // A usage Error if it cannot write these streams.
  virtual void check(std::span<const Stream* const> /*inputs*/) const {}
};

class Partitioner : public TaskPolicy {
 public:
  // A relative directory, which may be empty. The view must last until the next call. A Failure rejects the
  // tuple, and so does a directory that is hidden or outside the destination.
  virtual std::string_view partition(const Tuple& tuple, std::int64_t time_ms) = 0;

  // For `success_file`: when the partition of a record of that time ends. Empty if partitions do not end.
  [[nodiscard]] virtual std::optional<std::int64_t> end_ms(std::int64_t /*time_ms*/) const { return {}; }
  // As for a record format.
  [[nodiscard]] virtual Reads reads() const { return {.all = true}; }
};

// A file that needs a name.
struct NewFile {
  std::string_view partition;
  std::string extension;        // The format's, and then the codec's.
  std::string codec_extension;  // Added to a name that lacks it.
  RunScope& run;                // Its `reserve` gives numbers that no other task, worker or run gets.
};

class FileNameFormat : public TaskPolicy {
 public:
  // A visible name with no slash. If that is taken, it is asked for another.
  virtual std::string next_name(const NewFile& file) = 0;
};

struct FileProgress {
  std::uint64_t records = 0;
  std::uint64_t stored_bytes = 0;  // An estimate while compression is under way; exact before a rotation.
  std::uint64_t unsynced_records = 0;
  Clock::time_point opened;
  Clock::time_point last_write;
  Clock::time_point first_unsynced;
};

// Says when a file is to be rotated, or synced.
class FilePolicy : public TaskPolicy {
 public:
  // Asked after each record, perhaps twice.
  [[nodiscard]] virtual bool due(const FileProgress& file) const = 0;
  // When it falls due if nothing more is written. More records may only make that later.
  [[nodiscard]] virtual std::optional<Clock::time_point> deadline(const FileProgress& /*file*/) const {
    return {};
  }
};

class SyncPolicy : public FilePolicy {};

class RotationPolicy : public FilePolicy {
 public:
  // The longest that it keeps a file open, if it has such a limit: the default of `commit_every`.
  [[nodiscard]] virtual std::optional<Duration> period() const { return {}; }
  // Whether each scheduled commit closes all files.
  [[nodiscard]] virtual bool rotates_with_commits() const { return false; }
};

struct PublishedFile {
  // Where it is now. An action that moves it says so in both.
  std::string url;
  std::string path;  // In its file system.

  std::string name;  // Relative to the destination.
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::string index_suffix;  // If not empty, it has an index beside it, whose name is longer by this.
};

// One instance serves all tasks, and must be safe on any thread.
class RotationAction {
 public:
  virtual ~RotationAction() = default;
  // Called after publishing, and again after a crash. An exception stops the run; the next one repeats it.
  virtual void run(PublishedFile& file) const = 0;
  // The URL of the directory that it moves files to, if it does. A name that is there counts as taken.
  [[nodiscard]] virtual std::string target() const { return {}; }
};

}  // namespace outfall
