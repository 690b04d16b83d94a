#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/codec.h"
#include "outfall/options.h"
#include "outfall/policies.h"
#include "schema/type.h"

// Formats that frame and compress their own blocks. The sink collects each file's records in chunks of at
// most about 512 KB, each of whole records, and gives those to the file's encoder.
namespace outfall {

// The sink's `codec` and `level`.
struct Compression {
  std::string name;  // In lower case; "none" for none.
  std::optional<int> level;
  std::shared_ptr<const Codec> codec;  // The registry's, at that level; null for none.
};

struct FileStart {
  Compression compression;
  // For a format that takes rows: the file's columns, with names that suit it. No struct in it is empty.
  std::shared_ptr<const schema::Type> schema;
};

class ContainerFormat : public RecordFormat {
 public:
  // If so, the sink never calls `write`: chunks hold rows, for a schema::RowReader with the file's schema.
  // If not, they hold what `write` appended.
  [[nodiscard]] virtual bool takes_rows() const { return true; }
  bool write(const Tuple& /*tuple*/, Buffer& /*out*/) override { return false; }
  // Whether its columns' names must be [A-Za-z_][A-Za-z0-9_]*, beside suiting Hive.
  [[nodiscard]] virtual bool needs_identifiers() const { return false; }

  [[nodiscard]] virtual std::string default_codec() const { return "none"; }
  // Refuses, at `place`, a codec that it cannot use.
  virtual void check_codec(const Compression& compression, const Setting& place) const = 0;
};

// A file is its header and any number of blocks, and is whole after each. So it may outlive commits and be
// synced.
class BlockEncoder {
 public:
  virtual ~BlockEncoder() = default;
  [[nodiscard]] virtual std::string header() const = 0;
  // Appends the blocks of a chunk, which is never empty. Called on several threads at once.
  virtual void encode(std::string_view chunk, Buffer& out) const = 0;
};

class BlockFormat : public ContainerFormat {
 public:
  // Called on the instance that belongs to no task, on any thread.
  [[nodiscard]] virtual std::unique_ptr<BlockEncoder> begin_file(const FileStart& file) const = 0;
};

// A file holds groups of many chunks, and cannot be read until it has its footer. Calls never overlap.
class GroupEncoder {
 public:
  virtual ~GroupEncoder() = default;
  // True if that ended a group, so that all of the chunks so far have been written.
  virtual bool add(std::string_view chunk) = 0;
  virtual void end_group() = 0;
  virtual void finish() = 0;
};

class GroupFormat : public ContainerFormat {
 public:
  // What an encoder may use.
  struct Means {
    std::size_t memory = 0;
    int threads = 1;
    std::function<void(std::string_view bytes)> write;
  };

  // As for a block format.
  [[nodiscard]] virtual std::unique_ptr<GroupEncoder> begin_file(const FileStart& file,
                                                                 Means means) const = 0;
};

}  // namespace outfall
