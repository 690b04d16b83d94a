#include "connectors/kafka/headers.h"

#include <nlohmann/json.hpp>

namespace outfall::kafka {

std::string headers_as_json(const rd_kafka_message_t& message) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  nlohmann::json object = nlohmann::json::object();
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0;
       rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    object[name] = value == nullptr ? nlohmann::json()
                                    : nlohmann::json(std::string_view(static_cast<const char*>(value), size));
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace outfall::kafka
