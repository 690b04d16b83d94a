#include "connectors/kafka/bolt_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "format/container.h"

namespace outfall::kafka {
namespace {

const std::vector<std::string> compressions{"none", "gzip", "snappy", "lz4", "zstd"};

// Exactly-once rests on these, or they have an option of their own.
const std::vector<std::string> our_properties{"transactional.id",
                                              "enable.idempotence",
                                              "acks",
                                              "request.required.acks",
                                              "isolation.level",
                                              "allow.auto.create.topics",
                                              "delivery.report.only.error",
                                              "queue.buffering.max.messages",
                                              "queue.buffering.max.kbytes",
                                              "compression.codec",
                                              "compression.type"};

// What formats may ask of their sink. A message needs no escaping.
Setting sink_of_formats() {
  return {.kind = Setting::Kind::map, .items = {Setting::of_text("newlines", "keep")}};
}

// Taken out, since only the producer is to have it.
void take_size(Properties& properties, const std::string& name, std::size_t& size) {
  if (const auto given = properties.extract(name)) size = std::stoul(given.mapped(), nullptr, 0);
}

}  // namespace

std::vector<Option> BoltOptions::declare() {
  using Shape = Option::Shape;
  return {
      KafkaOptions::declare_brokers(),
      {.name = "topic", .help = "A name, or a template of fields such as changes.{table}", .required = true},
      {.name = "key",
       .help =
           "A template of fields, or none; by default a MySQL row's primary key, or a Kafka record's key"},
      {"headers", Shape::map, "", "{name: template}, to follow a Kafka record's own headers; or none"},
      {"format", Shape::map, "",
       "How the value is written: json, csv, delimited, or {type: NAME, ...}; by default a raw record's "
       "value "
       "as it is, and json for parsed ones"},
      {"time", Shape::text, "source", "A message's timestamp: source, or arrival for when it is sent"},
      {"compression", Shape::text, "none", join(compressions, ", ")},
      {"create_topics", Shape::flag, "true",
       "Whether missing topics are created, with the broker's defaults"},
      {"max_new_topics", Shape::text, "1000", "How many topics it creates at most"},
      {"marker_topic", Shape::text, "_outfall_markers",
       "The compacted topic that tells which batches have landed"},
      KafkaOptions::declare_properties(),
  };
}

BoltOptions::BoltOptions(const Setting& options, const Registry& registry)
    : cluster(options, our_properties),
      marker_topic(options["marker_topic"].text()),
      topic_text(options["topic"].text()),
      topic(options["topic"], topic_text),
      source_time(options["time"].choice({"source", "arrival"}) == 0),
      parsed_format(registry.formats, Setting::of_text("format", "json"), sink_of_formats()),
      compression(compressions[options["compression"].choice(compressions)]),
      create_topics(options["create_topics"].flag()),
      max_new_topics(options["max_new_topics"].integer(0)) {
  if (!is_topic_name(marker_topic)) options["marker_topic"].refuse("cannot be a topic's name");
  if (const std::string fault = fault_of_topic(join(topic.texts, "x")); !fault.empty())
    options["topic"].refuse(fmt::format("'{}' {}", topic_text, fault));
  if (options["key"]) {
    own_key = false;
    if (!options["key"].is("none")) key.emplace(options["key"], options["key"].text());
  }
  own_headers = !options["headers"].is("none");
  if (own_headers) {
    for (const Setting& header : options["headers"].entries())
      headers.emplace_back(header.key, Template(header, header.text()));
  }
  if (options["format"]) format.emplace(registry.formats, options["format"], sink_of_formats());
  if (format && dynamic_cast<const ContainerFormat*>(&format->sample()) != nullptr)
    options["format"].refuse(
        fmt::format("{} is a format of files; a message can be json, csv or delimited", format->name()));
  take_size(cluster.properties, "message.max.bytes", largest_message);
  take_size(cluster.properties, "batch.size", largest_batch);
}

std::string BoltOptions::fault_of_topic(std::string_view name) const {
  if (!is_topic_name(name))
    return "cannot be a topic's name, which has 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-'";
  if (name.starts_with("__")) return "starts with __, which is for Kafka's own topics";
  return name == marker_topic ? "is the `marker_topic`" : "";
}

}  // namespace outfall::kafka
