#pragma once

#include <librdkafka/rdkafka.h>

#include <string>

namespace outfall::kafka {

// A message's headers as a JSON object; empty if it has none. Of several with one name, the last counts.
[[nodiscard]] std::string headers_as_json(const rd_kafka_message_t& message);

}  // namespace outfall::kafka
