#pragma once

#include "connectors/kafka/kafka_options.h"
#include "format/chosen.h"
#include "format/template.h"

namespace outfall::kafka {

// The bolt's options, checked.
struct BoltOptions {
  BoltOptions(const Setting& options, const Registry& registry);
  [[nodiscard]] static std::vector<Option> declare();

  // Why messages cannot go to a topic of that name; empty if they can.
  [[nodiscard]] std::string fault_of_topic(std::string_view name) const;

  KafkaOptions cluster;
  std::string marker_topic;
  std::string topic_text;
  Template topic;
  std::optional<Template> key;
  std::vector<std::pair<std::string, Template>> headers;
  bool own_key = true;      // The record's own key is used, if it has one.
  bool own_headers = true;  // Likewise.
  bool source_time;
  std::optional<Chosen<RecordFormat>> format;
  Chosen<RecordFormat> parsed_format;
  std::string compression;
  std::size_t largest_message = std::size_t{64} << 20;
  std::size_t largest_batch = 1'000'000;  // librdkafka's default.
  bool create_topics;
  std::int64_t max_new_topics;
};

}  // namespace outfall::kafka
