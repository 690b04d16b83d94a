#pragma once

#include <vector>

#include "outfall/registry.h"
#include "store/store.h"

namespace outfall {

// The sink's `success_file`.
struct SuccessFile {
  CompletionRule rule;
  std::vector<std::string> command;  // Empty for none.

  void write(const Location& partition) const;
};

struct Actions {
  std::vector<std::pair<std::string, std::shared_ptr<const RotationAction>>> list;  // With their names.
  std::vector<Location> move_targets;
  std::string index_suffix;  // Of the companion that each file has, unless it is empty.
  std::optional<SuccessFile> success;
};

// Adds `log`, `move` and `command`.
void register_actions(Registry& registry);

// These read a sink's options: `url` and `user`, and `on_rotate` and `success_file`.
[[nodiscard]] Location destination_of(const Setting& sink);
[[nodiscard]] Actions choose_actions(const Setting& sink, const Registry& registry, std::string index_suffix);

}  // namespace outfall
