#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "import/draft.h"
#include "import/flume_section.h"
#include "import/import.h"

// What the translations of a Flume agent's parts share. Each refuses a setting by a usage Error.
namespace outfall::importing {

// Where the value of an event's header comes from.
struct Header {
  enum class Kind { constant, field, arrival };

  Kind kind = Kind::constant;
  std::string text;         // The value, or the field's name.
  std::string time_format;  // For a field that holds a time as text, of which Flume made milliseconds.
};

// The events that one component of the new topology emits.
struct Flow {
  std::string from;  // Empty for a source that could not be translated, whose sinks are only checked.
  std::map<std::string, Header> headers;
  bool from_kafka = false;
};

struct Agent {
  const Request& request;
  const Registry& registry;
  Draft& draft;
  // The headers that a sink or a selector reads. What sets only others is left out.
  std::set<std::string> read_headers;
};

// A taildir source may need several spouts.
[[nodiscard]] std::vector<Flow> translate_source(Section& source, Agent& agent);
// For a Kafka channel that no source fills.
[[nodiscard]] Flow translate_kafka_channel(Section& channel, Agent& agent);
void apply_interceptor(Section interceptor, Flow& flow, Agent& agent);
// The flow into each of the source's `channels` that gets any events.
[[nodiscard]] std::map<std::string, Flow> apply_selector(Section selector,
                                                         const std::vector<std::string>& channels,
                                                         const Flow& flow, Agent& agent);

[[nodiscard]] std::set<std::string> headers_read_by(const Section& sink);
// One `files` bolt, or more if the flows go to different places.
[[nodiscard]] std::vector<Part> translate_hdfs_sink(Section& sink, const std::vector<Flow>& flows,
                                                    Agent& agent);

// What Flume calls this machine: `which` is localhost, ip or fqdn.
[[nodiscard]] std::string name_of_machine(const Setting& user, std::string_view which, Draft& draft);

// The sink's path and the start of its files' names, as the file sink takes them.
struct FlumePath {
  FlumePath(const Setting& path, const Setting& prefix, const Flow& flow, Draft& draft);

  std::string directory;    // Plain text, up to the first escape.
  std::string partition;    // This and the next are templates.
  std::string file_prefix;  // With the dot before the counter.
  bool prefix_varies = false;
  bool uses_time = false;
  bool uses_fields = false;

 private:
  void add(const Setting& pattern, const Flow& flow, Draft& draft);
  void add_header(const Setting& pattern, const std::string& name, const Flow& flow, Draft& draft);
  void add_text(const Setting& pattern, std::string_view text);
  void add_escape(const Setting& pattern, std::string_view escape);

  std::string plain_;  // Until there is an escape.
  std::string templated_;
};

}  // namespace outfall::importing
