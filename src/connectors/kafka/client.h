#pragma once

#include <librdkafka/rdkafka.h>

#include <atomic>
#include <compare>
#include <functional>
#include <memory>
#include <span>

#include "connectors/kafka/kafka_options.h"
#include "connectors/kafka/kerberos_login.h"

namespace outfall::kafka {

inline constexpr int request_timeout_ms = 15'000;

template <class T, auto destroy>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(destroy), destroy>>;

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const Partition&) const = default;
  [[nodiscard]] std::string label() const { return topic + '/' + std::to_string(number); }
};

using Offsets = std::map<Partition, std::int64_t>;

// librdkafka's list of partitions with offsets.
class PartitionList {
 public:
  explicit PartitionList(const Offsets& offsets);
  [[nodiscard]] rd_kafka_topic_partition_list_t* get() const { return list_.get(); }

 private:
  Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> list_;
};

[[nodiscard]] Offsets offsets_of(const rd_kafka_topic_partition_list_t& list);

// Why librdkafka refuses a property; empty if it takes it.
[[nodiscard]] std::string check_property(const std::string& name, const std::string& value);

// One librdkafka handle, used by one thread. Its callbacks run only within its calls.
class Client {
 public:
  struct Callbacks {
    std::function<void(rd_kafka_resp_err_t, const char* reason)> error;
    std::function<void(rd_kafka_resp_err_t, const rd_kafka_topic_partition_list_t&)> rebalance;
    std::function<void(rd_kafka_resp_err_t)> offsets_committed;
    std::function<void(const rd_kafka_message_t&)> delivered;  // With this one it is a producer.
  };
  using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

  // The user's properties override `defaults`. Callbacks must not throw.
  Client(const KafkaOptions& options, const Properties& defaults, Callbacks callbacks = {});
  ~Client();
  Client(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* handle() const { return handle_; }
  [[nodiscard]] const KafkaOptions& options() const { return options_; }
  // Throws the Error that a result stands for, if any.
  void check(rd_kafka_resp_err_t result, std::string_view doing) const;

  // Whether librdkafka has asked where partitions are since the last call, as it does after a failed fetch.
  [[nodiscard]] bool take_metadata_asked() { return metadata_asked_.exchange(false); }

  // These ask the cluster. `not_found` names a topic that does not exist.
  [[nodiscard]] std::vector<Partition> partitions();
  [[nodiscard]] const std::string& cluster_id();
  // The first offset at or after a time, or `earliest` or `latest`. Past the last record it is `latest`,
  // which is where the first open transaction starts, if there is one.
  [[nodiscard]] Offsets offsets_at(std::span<const Partition> partitions, std::int64_t time_ms);
  // Of one topic, or with null of all.
  [[nodiscard]] Metadata metadata(const std::string* topic);

 private:
  void note_error(rd_kafka_resp_err_t error, const char* reason);
  // Runs on librdkafka's thread for that broker.
  void note_request(std::int16_t api);
  void set_up_login(rd_kafka_conf_t* conf);

  const KafkaOptions& options_;
  Callbacks callbacks_;
  std::string mechanism_;  // Empty without SASL.
  std::optional<KerberosLogin> kerberos_;
  rd_kafka_t* handle_ = nullptr;
  std::string cluster_id_;
  std::string last_reason_;
  std::atomic<bool> metadata_asked_ = false;
  std::atomic<bool> shook_hands_ = false;  // TLS or SASL has begun, which may take a while.
  std::atomic<bool> connected_ = false;
  bool answered_ = false;
  bool all_down_ = false;
  bool refused_ = false;
  bool dropped_ = false;  // Whether `last_reason_` came after a connection was made.
};

}  // namespace outfall::kafka
