#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "format/formats.h"
#include "outfall/registry.h"
#include "sink/actions.h"
#include "sink/file_policies.h"
#include "sink/path_template.h"
#include "store/store.h"

namespace outfall {

// The file sink's options, checked.
struct SinkOptions {
  SinkOptions(const Setting& options, const Registry& registry);
  [[nodiscard]] static std::vector<Option> declare();

  // Whether a file is whole after each chunk, so that a commit can cover part of it.
  [[nodiscard]] bool files_can_outlive_commits() const { return !codec || codec->trailer().empty(); }

  Location root;
  FormatChoice format;
  std::shared_ptr<const Codec> codec;  // Null for none.
  std::string codec_extension;
  std::optional<PathTemplate> partition;
  bool arrival_time = false;
  std::optional<PathTemplate> file_name;
  RotationLimits rotate;
  std::optional<SyncLimits> sync;
  Actions actions;
  std::size_t max_open_files = 0;
};

}  // namespace outfall
