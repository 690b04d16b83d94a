#pragma once

#include "connectors/kafka/client.h"
#include "connectors/kafka/message.h"

namespace outfall::kafka {

// What a topic's settings make its brokers refuse. Nothing, if we may not see them.
struct TopicRules {
  std::int64_t largest_batch = INT64_MAX;
  std::int64_t most_ms_ahead = INT64_MAX;
  std::int64_t most_ms_behind = INT64_MAX;
  bool compacts = false;
  bool deletes = false;

  // Why a message is certain to be refused; empty if it is not.
  [[nodiscard]] std::string fault_of(const Message& message, bool compressed, std::int64_t now_ms) const;
};

// Looks at topics, and creates them. For one thread.
class TopicAdmin {
 public:
  struct NewTopic {
    std::string name;
    int partitions = -1;  // For these two, that is the broker's default.
    int replicas = -1;
    Properties settings;
  };

  explicit TopicAdmin(const KafkaOptions& cluster);

  // Its `latest` offsets count open transactions too.
  [[nodiscard]] Client& client() { return client_; }
  [[nodiscard]] bool exists(const std::string& topic);
  [[nodiscard]] TopicRules rules(const std::string& topic);
  // Returns once the topic exists. A Failure if Kafka will have no topic of that name.
  void create(const NewTopic& topic);
  // Only finds out whether that would work.
  void try_creating(const NewTopic& topic) { ask_to_create(topic, true); }
  // As many as Kafka's own topics have, for a new one of that name.
  [[nodiscard]] int safe_replicas(const std::string& topic);
  void delete_before(const Offsets& offsets);

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
  using Request = std::function<void(rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* replies)>;

  Event ask(rd_kafka_admin_op_t operation, std::string_view doing, const Request& request);
  void ask_to_create(const NewTopic& topic, bool only_validate);

  Client client_;
};

}  // namespace outfall::kafka
