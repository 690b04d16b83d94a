#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connectors/files/content_options.h"
#include "outfall/registry.h"
#include "redis/client.h"
#include "store/store.h"

namespace outfall::files {

using NamePattern = std::function<bool(const std::string& name)>;

// The spout's options, checked.
struct Options {
  const Registry* registry = nullptr;
  Location root;
  std::string match;    // Empty for every file.
  NamePattern pattern;  // These two may be empty.
  NamePattern exclude;
  bool descends = true;
  bool watch = false;
  Duration poll{};
  std::optional<Duration> ready_age;
  std::string ready_marker;
  bool takes_away = false;  // Whether a file is deleted or moved once it has landed.
  std::string move_to;      // A path in the root's store; empty to delete.
  std::string done_suffix;  // In place of either: what is added to the file's name.
  // Flume's position file or tracker directory, to start from.
  std::string taildir_positions;
  std::string spooldir_tracker;
  std::size_t max_record = 0;
  ContentOptions content;
  RemoteOptions remote;
  std::optional<redis::Server> claims;

  [[nodiscard]] bool is_remote() const { return root.store->is_remote(); }
};

}  // namespace outfall::files
