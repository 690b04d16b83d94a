#pragma once

#include <string>

#include "outfall/topology.h"

namespace outfall {

// Whether all of the bolt's input goes through the topology's shuffle.
[[nodiscard]] bool is_shuffled(const Topology& topology, const BoltSpec& bolt);

// Why the topology can run on only one worker, with the remedy. Empty if it can run on any number.
[[nodiscard]] std::string why_one_worker_only(const Topology& topology);

}  // namespace outfall
