// The input is a child's output. How it is cut into pieces must not change what is read.
#include "api/testing/fuzzing.h"
#include "connectors/shell/protocol.h"

namespace outfall::shell {
namespace {

std::string transcript(std::string_view bytes, std::size_t piece) {
  Buffer seen;
  MessageReader reader;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      reader.feed(bytes.substr(at, piece));
      while (const auto message = reader.next()) {
        append_value(message->id.value(), seen);
        for (const Item& item : message->tuple) append_value(item.value(), seen);
        for (const Item& item : message->anchors) append_value(item.value(), seen);
        seen.append(message->stream + excerpt(message->text));
      }
    }
  } catch (const Fault&) {
    // Not noted, since a message that never ends may be refused in one case and awaited in the other.
  }
  return std::string(seen.view());
}

void parse(std::string_view bytes) {
  fuzzing::require(transcript(bytes, 3) == transcript(bytes, bytes.size()));
}

std::vector<std::string> seeds() {
  std::vector<std::string> messages{
      R"({"pid": 12})",
      R"({"command":"emit","id":1,"anchors":["2"],"stream":"s","task":3,"need_task_ids":false,"tuple":[]})",
      R"({"command":"emit","tuple":["\u00e9\n",-1,2.5e3,null,true,{"a":[1,{}]},18446744073709551615]})",
      R"({"command":"ack","id":"1"})",
      R"({"command":"log","msg":"hello","level":3})",
      R"({"command":"metrics","name":"n","params":1})",
      R"({"command":"sync"})"};
  for (std::string& message : messages) message += end_of_message;
  messages.push_back(messages[1] + messages[3]);
  return messages;
}

}  // namespace
}  // namespace outfall::shell

OUTFALL_FUZZ_TARGET(outfall::shell::seeds, outfall::shell::parse, std::nullptr_t)
