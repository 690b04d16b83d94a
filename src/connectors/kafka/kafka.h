#pragma once

#include "outfall/registry.h"

namespace outfall {

namespace kafka {
struct KafkaOptions;
[[nodiscard]] std::shared_ptr<Source> make_kafka_source(KafkaOptions options);
}  // namespace kafka

// Adds the `kafka` spout, bolt and shuffle.
void register_kafka(Registry& registry);

}  // namespace outfall
