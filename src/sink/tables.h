#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "schema/row_writer.h"
#include "sink/sink_options.h"

namespace outfall {

// The tables of a sink's current run, by their directories. Safe on any thread.
class Tables {
 public:
  [[nodiscard]] std::shared_ptr<schema::Table> find(const SinkOptions& options, BoltContext& context,
                                                    std::string_view directory);

 private:
  std::mutex mutex_;
  std::string run_;
  std::map<std::string, std::shared_ptr<schema::Table>, std::less<>> tables_;
};

// Holds one task's records to their tables' schemas.
class TaskTables {
 public:
  TaskTables(Tables& tables, const SinkOptions& options, BoltContext& context)
      : tables_(tables), options_(options), context_(context) {}

  [[nodiscard]] schema::TableUse& of_partition(std::string_view partition);
  // As RowWriter's.
  std::uint64_t write(const Tuple& tuple, schema::TableUse& use, Buffer& out) {
    return writer_.write(tuple, use, out);
  }
  // For a format that writes records in its own way. A Failure if the tuple does not fit.
  void check(const Tuple& tuple, schema::TableUse& use);

 private:
  Tables& tables_;
  const SinkOptions& options_;
  BoltContext& context_;
  std::map<std::string, schema::TableUse, std::less<>> uses_;
  schema::RowWriter writer_;
  Buffer scratch_;
};

}  // namespace outfall
