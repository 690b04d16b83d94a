#pragma once

#include <vector>

#include "outfall/registry.h"
#include "store/store.h"

namespace outfall {

struct Actions {
  std::vector<std::pair<std::string, std::shared_ptr<const RotationAction>>> list;  // With their names.
  std::vector<Location> move_targets;
  std::string index_suffix;  // Of the companion that each file has, unless it is empty.
};

// Adds `log`, `move` and `command`.
void register_actions(Registry& registry);

// These read a sink's options: `url` and `user`, and `on_rotate`.
[[nodiscard]] Location destination_of(const Setting& sink);
[[nodiscard]] Actions choose_actions(const Setting& sink, const Registry& registry, std::string index_suffix);

// A rename that makes the target's directory, and that is done if the source is gone. A taken name is an
// error, since nothing published is ever overwritten.
void move_once(Store& store, const std::string& from, const std::string& to);

}  // namespace outfall
