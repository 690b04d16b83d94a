#include "store/webhdfs/replies.h"

#include <simdjson.h>

#include "base/fail.h"

namespace outfall::webhdfs {
namespace {

using simdjson::dom::element;

template <class Read>
auto parse(const std::string& json, Read read) try {
  simdjson::dom::parser parser;
  return read(parser.parse(json).value());
} catch (const simdjson::simdjson_error&) {
  fail(Error::Kind::failed, "the answer is not that of WebHDFS: check the URL's host and port");
}

FileInfo describe(element status) {
  // HttpFS gives ids from Hadoop 3.2 on.
  const auto id = status["fileId"].get_uint64();
  return {.name = std::string(status["pathSuffix"].get_string().value()),
          .directory = status["type"].get_string().value() == "DIRECTORY",
          .size = status["length"].get_uint64().value(),
          .modified_ms = status["modificationTime"].get_int64().value(),
          .id = id.error() == simdjson::SUCCESS ? std::to_string(id.value_unsafe()) : ""};
}

// The server is itself a client of HDFS, and passes on what went wrong between them.
bool is_outage(std::string_view exception, bool moving_data) {
  return exception.starts_with("java.net.") || exception.starts_with("java.nio.channels.") ||
         exception.ends_with("TimeoutException") || exception.ends_with(".EOFException") ||
         exception.ends_with(".BlockMissingException") || (moving_data && exception == "java.io.IOException");
}

}  // namespace

FileInfo parse_status(const std::string& json) {
  return parse(json, [](element reply) { return describe(reply["FileStatus"].value()); });
}

std::vector<FileInfo> parse_listing(const std::string& json) {
  return parse(json, [](element reply) {
    const simdjson::dom::array statuses = reply["FileStatuses"]["FileStatus"];
    std::vector<FileInfo> entries;
    entries.reserve(statuses.size());
    for (const element status : statuses) entries.push_back(describe(status));
    return entries;
  });
}

bool parse_boolean(const std::string& json) {
  return parse(json, [](element reply) { return reply["boolean"].get_bool().value(); });
}

bool parse_is_open(const std::string& json) {
  return parse(
      json, [](element reply) { return reply["LocatedBlocks"]["isUnderConstruction"].get_bool().value(); });
}

std::optional<hdfs::Refusal> parse_refusal(const std::string& json, bool moving_data) {
  simdjson::dom::parser parser;
  const auto remote = parser.parse(json)["RemoteException"];
  std::string_view exception;
  if (remote["javaClassName"].get(exception) != simdjson::SUCCESS) return {};
  std::string_view message;
  if (remote["message"].get(message) != simdjson::SUCCESS) message = "";
  // The server may quote the URL, with its token.
  const hdfs::Refusal refusal =
      hdfs::translate_exception(exception, message.substr(0, message.find("delegation=")));
  if (refusal.kind() != Error::Kind::failed || !is_outage(exception, moving_data)) return refusal;
  return hdfs::Refusal(Error::Kind::unavailable, refusal.reason(), refusal.what());
}

}  // namespace outfall::webhdfs
