#pragma once

#include <memory>
#include <string>

#include "sink/destination.h"
#include "sink/sink_options.h"

namespace outfall {

// Names one task's files. Whatever the policies say, each name is free, visible and inside the destination.
class FileNamer {
 public:
  FileNamer(const SinkOptions& options, const std::string& format_extension,
            const FileDestination& destination, BoltContext& context);

  // A Failure if no file can go there, since a partition may come from a record.
  void check_partition(std::string_view partition) const;
  // Relative to the destination.
  [[nodiscard]] std::string next(std::string_view partition);

 private:
  [[nodiscard]] std::string ask();
  [[noreturn]] void refuse(std::string_view name, std::string_view why) const;

  const SinkOptions& options_;
  const FileDestination& destination_;
  const std::string& component_;
  std::unique_ptr<FileNameFormat> format_;
  NewFile file_;
  std::string_view prefix_;
};

}  // namespace outfall
