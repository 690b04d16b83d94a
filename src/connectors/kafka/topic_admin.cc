#include "connectors/kafka/topic_admin.h"

#include <thread>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"

namespace outfall::kafka {
namespace {

Properties settings_in(const rd_kafka_ConfigResource_t* resource) {
  Properties settings;
  std::size_t count = 0;
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

TopicRules rules_of(Properties settings) {
  const auto limit = [&](const std::string& name) {
    return parse_integer(settings[name]).value_or(INT64_MAX);
  };
  TopicRules rules{.largest_batch = limit("max.message.bytes"),
                   .compacts = settings["cleanup.policy"].find("compact") != std::string::npos,
                   .deletes = settings["cleanup.policy"].find("delete") != std::string::npos};
  if (settings["message.timestamp.type"] == "CreateTime") {
    rules.most_ms_ahead = limit("message.timestamp.after.max.ms");
    rules.most_ms_behind = limit("message.timestamp.before.max.ms");
  }
  return rules;
}

}  // namespace

std::string TopicRules::fault_of(const Message& message, bool compressed, std::int64_t now_ms) const {
  const std::int64_t time_ms = message.time_ms.integer();
  if (!compressed && std::cmp_greater(message.size(), largest_batch)) {
    return fmt::format("its message of {} is larger than the {} of the topic's max.message.bytes",
                       show_size(message.size()), show_size(largest_batch));
  }
  if (compacts && message.key.is_null()) return "it has no key, which a compacted topic needs; see `key`";
  if (time_ms != 0 && (time_ms - now_ms > most_ms_ahead || now_ms - time_ms > most_ms_behind))
    return fmt::format("its time, {}, is further from now than the topic allows; see `time`",
                       show_time(time_ms));
  return {};
}

TopicAdmin::TopicAdmin(const KafkaOptions& cluster)
    : client_(cluster, {{"isolation.level", "read_uncommitted"}}) {}

bool TopicAdmin::exists(const std::string& topic) {
  const Client::Metadata found = client_.metadata(&topic);
  if (found->topic_cnt == 0 || found->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return false;
  client_.check(found->topics->err, fmt::format("use topic '{}' of", topic));
  return true;
}

TopicAdmin::Event TopicAdmin::ask(rd_kafka_admin_op_t operation, std::string_view doing,
                                  const Request& request) {
  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> replies(rd_kafka_queue_new(client_.handle()));
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client_.handle(), operation));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), request_timeout_ms, nullptr, 0);
  request(options.get(), replies.get());
  Event reply(rd_kafka_queue_poll(replies.get(), 2 * request_timeout_ms));
  client_.check(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT, doing);
  return reply;
}

TopicRules TopicAdmin::rules(const std::string& topic) {
  const std::string doing = fmt::format("describe topic '{}' of", topic);
  const Event reply = ask(RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, doing, [&](auto* options, auto* replies) {
    rd_kafka_ConfigResource_t* asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str());
    rd_kafka_DescribeConfigs(client_.handle(), &asked, 1, options, replies);
    rd_kafka_ConfigResource_destroy(asked);
  });
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t** resources =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
  return count == 0 ? TopicRules() : rules_of(settings_in(*resources));
}

void TopicAdmin::ask_to_create(const NewTopic& topic, bool only_validate) {
  const std::string doing = fmt::format("create topic '{}' in", topic.name);
  const Event reply = ask(RD_KAFKA_ADMIN_OP_CREATETOPICS, doing, [&](auto* options, auto* replies) {
    rd_kafka_NewTopic_t* asked =
        rd_kafka_NewTopic_new(topic.name.c_str(), topic.partitions, topic.replicas, nullptr, 0);
    for (const auto& [name, value] : topic.settings)
      rd_kafka_NewTopic_set_config(asked, name.c_str(), value.c_str());
    rd_kafka_AdminOptions_set_validate_only(options, only_validate ? 1 : 0, nullptr, 0);
    rd_kafka_AdminOptions_set_operation_timeout(options, request_timeout_ms, nullptr, 0);
    rd_kafka_CreateTopics(client_.handle(), &asked, 1, options, replies);
    rd_kafka_NewTopic_destroy(asked);
  });
  std::size_t count = 0;
  const rd_kafka_topic_result_t** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  for (const rd_kafka_topic_result_t* result : std::span(results, count)) {
    const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(result);
    if (error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION || error == RD_KAFKA_RESP_ERR_POLICY_VIOLATION) {
      const char* reason = rd_kafka_topic_result_error_string(result);
      throw Failure(
          fmt::format("cannot {} Kafka: {}", doing, reason != nullptr ? reason : rd_kafka_err2str(error)));
    }
    if (error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) client_.check(error, doing);
  }
}

int TopicAdmin::safe_replicas(const std::string& topic) {
  return std::min(client_.metadata(&topic)->broker_cnt, 3);
}

void TopicAdmin::delete_before(const Offsets& offsets) {
  constexpr std::string_view doing = "delete old records in";
  const Event reply = ask(RD_KAFKA_ADMIN_OP_DELETERECORDS, doing, [&](auto* options, auto* replies) {
    rd_kafka_DeleteRecords_t* asked = rd_kafka_DeleteRecords_new(PartitionList(offsets).get());
    rd_kafka_DeleteRecords(client_.handle(), &asked, 1, options, replies);
    rd_kafka_DeleteRecords_destroy(asked);
  });
  const rd_kafka_topic_partition_list_t* results =
      rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(reply.get()));
  for (const auto& result : std::span(results->elems, results->cnt)) client_.check(result.err, doing);
}

void TopicAdmin::create(const NewTopic& topic) {
  ask_to_create(topic, false);
  // Brokers hear of it a moment after the controller.
  for (Duration pause(2); !exists(topic.name); pause *= 2) {
    if (2 * pause > Duration(request_timeout_ms))
      client_.check(RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                    fmt::format("find the new topic '{}' in", topic.name));
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace outfall::kafka
