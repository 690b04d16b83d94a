#pragma once

#include <librdkafka/rdkafka.h>

#include <optional>
#include <string_view>

#include "outfall/bytes.h"

namespace outfall::kafka {

// Appends a message's headers as a JSON object, in their order; nothing if it has none. Bytes that are not
// text get code points of private use, so that nothing is lost.
void append_headers_as_json(const rd_kafka_message_t& message, Buffer& out);

// Each appends to a list of headers in the form in which the journal stores it.
void pack_header(std::string_view name, std::optional<std::string_view> value, Buffer& list);
// Takes what `append_headers_as_json` wrote. A Failure for anything but a JSON object.
void pack_json_headers(std::string_view json, Buffer& list);

// The caller owns the result.
[[nodiscard]] rd_kafka_headers_t* unpack_headers(std::string_view list);

}  // namespace outfall::kafka
