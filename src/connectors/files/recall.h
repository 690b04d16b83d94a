#pragma once

#include "connectors/files/listing.h"

namespace outfall::files {

// The file that a split is named after.
[[nodiscard]] Location file_of_split(const Options& options, std::string_view split);

// Gives rejected lines their path and their file's first lines, and converts them if `encoding` is new.
class Recaller {
 public:
  void recall(const Options& options, RejectedRecord& record, Block& arena);

 private:
  // Null unless the file is as it was when the record was read.
  std::shared_ptr<const std::string> read_head(const Options& options, const RejectedRecord& record);

  ListedFile file_;  // The last that was looked at.
  std::shared_ptr<const std::string> head_;
};

}  // namespace outfall::files
