#pragma once

#include <optional>
#include <string>

#include "connectors/files/content_options.h"
#include "outfall/registry.h"
#include "redis/client.h"
#include "store/store.h"

namespace outfall::files {

// The spout's options, checked.
struct Options {
  const Registry* registry = nullptr;
  Location root;
  std::string match;  // Empty for every file.
  bool watch = false;
  Duration poll{};
  std::optional<Duration> ready_age;
  std::string ready_marker;
  bool takes_away = false;  // Whether a file is deleted or moved once it has landed.
  std::string move_to;      // A path in the root's store; empty to delete.
  std::size_t max_record = 0;
  ContentOptions content;
  RemoteOptions remote;
  std::optional<redis::Server> claims;

  [[nodiscard]] bool is_remote() const { return root.store->is_remote(); }
};

}  // namespace outfall::files
