#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/task.h"

// The choices that the file sink makes, under Storm's names. Each task has its own record format,
// partitioner and file name format; the others are shared, and must be safe on any thread.
namespace outfall {

class RecordFormat {
 public:
  virtual ~RecordFormat() = default;
  // Appends one record and returns true, or leaves `out` as it is, having counted or rejected the tuple.
  virtual bool write(const Tuple& tuple, Buffer& out) = 0;
};

class Partitioner {
 public:
  virtual ~Partitioner() = default;
  // A relative directory, which may be empty. The view lasts until the next call.
  virtual std::string_view partition(const Tuple& tuple, std::int64_t time_ms) = 0;
};

class FileNameFormat {
 public:
  virtual ~FileNameFormat() = default;
  // A name that no other file of this destination has or will have, in any run.
  virtual std::string next_name(std::string_view partition) = 0;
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
class FilePolicy {
 public:
  virtual ~FilePolicy() = default;
  // Asked after each record.
  [[nodiscard]] virtual bool due(const FileProgress& file) const = 0;
  // When it falls due if nothing more is written. More records may only make that later.
  [[nodiscard]] virtual std::optional<Clock::time_point> deadline(const FileProgress& /*file*/) const {
    return {};
  }
};

using RotationPolicy = FilePolicy;
using SyncPolicy = FilePolicy;

struct PublishedFile {
  std::string url;   // Where it is now. An action that moves it says so here.
  std::string name;  // Relative to the destination.
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
};

class RotationAction {
 public:
  virtual ~RotationAction() = default;
  // Called after publishing, and again after a crash. An exception stops the run; the next one repeats it.
  virtual void run(PublishedFile& file) const = 0;
};

}  // namespace outfall
