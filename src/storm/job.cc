#include "storm/job.h"

#include <nlohmann/json.hpp>

namespace outfall::storm {

// Unlike JSON, CBOR takes paths and values that are not UTF-8.
std::string Job::encode() const {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json::array({directory, file, flags, may_use_local_disk}), bytes);
  return bytes;
}

Job Job::decode(std::string_view bytes) {
  const auto parts = nlohmann::json::from_cbor(bytes);
  return {parts.at(0), parts.at(1), parts.at(2), parts.at(3)};
}

}  // namespace outfall::storm
