#include "connectors/kafka/headers.h"

#include <simdjson.h>

#include "base/text.h"
#include "base/varint.h"
#include "outfall/tuple.h"

namespace outfall::kafka {
namespace {

// The bytes 80 to FF stand as U+EF80 to U+EFFF, which in UTF-8 are EE BE 80 to EE BF BF.
bool is_stand_in(std::string_view text) {
  return text.starts_with("\xee\xbe") || text.starts_with("\xee\xbf");
}

bool has_stand_in(std::string_view text) {
  return text.find("\xee\xbe") != std::string_view::npos || text.find("\xee\xbf") != std::string_view::npos;
}

void append_string(std::string_view bytes, Buffer& out) {
  if (is_utf8(bytes) && !has_stand_in(bytes)) return Value(bytes).append_json(out);
  std::string text;
  for (const char c : bytes) {
    if ((c & 0x80) != 0) text += (c & 0x40) != 0 ? "\xee\xbf" : "\xee\xbe";
    text += (c & 0x80) != 0 ? static_cast<char>(c & 0xbf) : c;
  }
  Value(text).append_json(out);
}

// The result may point into `bytes`.
std::string_view bytes_of(std::string_view text, std::string& bytes) {
  if (!has_stand_in(text)) return text;
  while (!text.empty()) {
    const bool stands_in = is_stand_in(text);
    bytes += stands_in ? static_cast<char>(text[2] | (text[1] & 1) << 6) : text[0];
    text.remove_prefix(stands_in ? 3 : 1);
  }
  return bytes;
}

}  // namespace

void append_headers_as_json(const rd_kafka_message_t& message, Buffer& out) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  out.push_back('{');
  for (std::size_t i = 0;
       rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    if (i > 0) out.push_back(',');
    append_string(name, out);
    out.push_back(':');
    value == nullptr ? out.append("null") : append_string({static_cast<const char*>(value), size}, out);
  }
  out.push_back('}');
}

void pack_header(std::string_view name, std::optional<std::string_view> value, Buffer& list) {
  put_varint(name.size(), list);
  list.append(name);
  put_zigzag(value ? static_cast<std::int64_t>(value->size()) : -1, list);
  list.append(value.value_or(""));
}

void pack_json_headers(std::string_view json, Buffer& list) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::object headers;
  if (parser.parse(json.data(), json.size()).get(headers) != simdjson::SUCCESS)
    throw Failure("its field 'headers' is not a JSON object");
  for (const auto& [key, element] : headers) {
    std::string name;
    std::string bytes;
    std::optional<std::string_view> value;
    if (element.is_string()) {
      value = bytes_of(element.get_string().value_unsafe(), bytes);
    } else if (!element.is_null()) {
      value = bytes = simdjson::minify(element);
    }
    pack_header(bytes_of(key, name), value, list);
  }
}

rd_kafka_headers_t* unpack_headers(std::string_view list) {
  constexpr std::size_t usual_count = 4;
  rd_kafka_headers_t* headers = rd_kafka_headers_new(usual_count);
  for (ByteCursor rest(list); !rest.empty();) {
    const std::string_view name = rest.bytes(rest.varint());
    const std::int64_t size = rest.zigzag();
    rd_kafka_header_add(headers, name.data(), static_cast<ssize_t>(name.size()),
                        size < 0 ? nullptr : rest.bytes(size).data(), size);
  }
  return headers;
}

}  // namespace outfall::kafka
