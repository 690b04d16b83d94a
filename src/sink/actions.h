#pragma once

#include <memory>
#include <vector>

#include "outfall/options.h"
#include "outfall/policies.h"
#include "store/store.h"

namespace outfall {

struct Actions {
  std::vector<std::shared_ptr<const RotationAction>> list;
  std::vector<Location> move_targets;
};

// `on_rotate`, for a sink whose files have a companion with `index_suffix`, unless that is empty.
[[nodiscard]] Actions parse_actions(const Setting& setting, const Location& destination,
                                    const std::string& index_suffix);

// A rename that makes the target's directory, and that is done if the source is gone. A taken name is an
// error, since nothing published is ever overwritten.
void move_once(Store& store, const std::string& from, const std::string& to);

}  // namespace outfall
