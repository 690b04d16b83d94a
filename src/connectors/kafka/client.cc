#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

using Conf = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Message = std::array<char, 512>;

// Older releases fail SCRAM and Kerberos logins to Kafka 4.
constexpr int first_version_with_sound_sasl = 0x020b0000;

std::string set_property(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  Message fault{};
  const bool taken =
      rd_kafka_conf_set(conf, name.c_str(), value.c_str(), fault.data(), fault.size()) == RD_KAFKA_CONF_OK;
  return taken ? "" : fault.data();
}

bool may_pass(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
      return true;
    default:
      return false;
  }
}

// Its own log repeats what the error callback says, so it is shown only on request.
void log_debug(const rd_kafka_t* /*handle*/, int /*level*/, const char* facility, const char* line) {
  log::info(fmt::format("librdkafka {}: {}", facility, line));
}

rd_kafka_resp_err_t watch_metadata_requests(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* asked,
                                            char* /*fault*/, std::size_t /*fault_size*/) {
  const auto on_request = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api, std::int16_t,
                             std::int32_t, std::size_t, void* flag) {
    constexpr std::int16_t metadata_api = 3;
    if (api == metadata_api) *static_cast<std::atomic<bool>*>(flag) = true;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  };
  return rd_kafka_interceptor_add_on_request_sent(handle, "outfall", on_request, asked);
}

}  // namespace

PartitionList::PartitionList(const Offsets& offsets)
    : list_(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size()))) {
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(get(), partition.topic.c_str(), partition.number)->offset = offset;
  }
}

Offsets offsets_of(const rd_kafka_topic_partition_list_t& list) {
  Offsets offsets;
  for (const auto& item : std::span(list.elems, list.cnt))
    offsets[{item.topic, item.partition}] = item.offset;
  return offsets;
}

std::string check_property(const std::string& name, const std::string& value) {
  return set_property(Conf(rd_kafka_conf_new()).get(), name, value);
}

void warn_of_weak_logins(const KafkaOptions& options) {
  const auto protocol = options.properties.find("security.protocol");
  if (protocol != options.properties.end() && lower_case(protocol->second).starts_with("sasl") &&
      rd_kafka_version() < first_version_with_sound_sasl) {
    log::warn_once(
        fmt::format("librdkafka {} may fail a SCRAM or Kerberos login to Kafka 4; 2.11 or later does not",
                    rd_kafka_version_str()));
  }
}

Client::Client(const KafkaOptions& options, const Properties& defaults, Callbacks callbacks)
    : options_(options), callbacks_(std::move(callbacks)) {
  Properties properties = options.properties;
  properties.insert(defaults.begin(), defaults.end());
  properties.insert({{"bootstrap.servers", options.brokers},
                     {"client.id", "outfall"},
                     {"enable.auto.commit", "false"},
                     {"enable.auto.offset.store", "false"},
                     {"auto.offset.reset", "error"},
                     {"socket.nagle.disable", "true"},
                     // A host's first address may refuse, as localhost's IPv6 one often does.
                     {"reconnect.backoff.ms", "10"},
                     {"reconnect.backoff.max.ms", "2000"}});
  Conf conf(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) {
    if (const std::string fault = set_property(conf.get(), name, value); !fault.empty())
      throw Error(Error::Kind::usage, fault);
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), properties.contains("debug") ? log_debug : nullptr);
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int error, const char* reason, void* self) {
    static_cast<Client*>(self)->note_error(static_cast<rd_kafka_resp_err_t>(error), reason);
  });
  if (callbacks_.rebalance) {
    rd_kafka_conf_set_rebalance_cb(
        conf.get(), [](rd_kafka_t*, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* list,
                       void* self) { static_cast<Client*>(self)->callbacks_.rebalance(event, *list); });
    rd_kafka_conf_set_offset_commit_cb(
        conf.get(), [](rd_kafka_t*, rd_kafka_resp_err_t result, rd_kafka_topic_partition_list_t*,
                       void* self) { static_cast<Client*>(self)->callbacks_.offsets_committed(result); });
  }
  if (callbacks_.delivered) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Client*>(self)->callbacks_.delivered(*message);
    });
  }
  rd_kafka_conf_interceptor_add_on_new(conf.get(), "outfall", watch_metadata_requests, &metadata_asked_);
  Message fault{};
  handle_ = rd_kafka_new(callbacks_.delivered ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf.get(),
                         fault.data(), fault.size());
  if (handle_ == nullptr) fail(Error::Kind::usage, "Kafka's properties: {}", fault.data());
  static_cast<void>(conf.release());  // The handle owns it now.
}

// Closing would wait for a coordinator that may be down. A group member has left by now if it could.
Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void Client::note_error(rd_kafka_resp_err_t error, const char* reason) {
  if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    all_down_ = true;
  } else {
    last_reason_ = reason;
    refused_ = error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR__SSL;
  }
  if (callbacks_.error) callbacks_.error(error, reason);
}

void Client::check(rd_kafka_resp_err_t result, std::string_view doing) const {
  if (result == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const bool unanswered = result == RD_KAFKA_RESP_ERR__TRANSPORT || result == RD_KAFKA_RESP_ERR__TIMED_OUT;
  fail(may_pass(result) && !(unanswered && refused_) ? Error::Kind::unavailable : Error::Kind::failed,
       "cannot {} Kafka at {}: {}", doing, options_.brokers,
       unanswered && !last_reason_.empty() ? last_reason_ : rd_kafka_err2str(result));
}

Client::Metadata Client::metadata(const std::string* topic) {
  const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> only(
      topic != nullptr ? rd_kafka_topic_new(handle_, topic->c_str(), nullptr) : nullptr);
  // Short waits at first, so that a refusal is reported at once; longer ones for a slow cluster.
  constexpr int patience_when_down_ms = 800;
  for (int wait_ms = 200;; wait_ms *= 2) {
    const rd_kafka_metadata_t* found = nullptr;
    const rd_kafka_resp_err_t result =
        rd_kafka_metadata(handle_, topic == nullptr ? 1 : 0, only.get(), &found, wait_ms);
    if (result == RD_KAFKA_RESP_ERR_NO_ERROR) {
      all_down_ = false;
      return Metadata(found);
    }
    // A group member's events are for its own loop.
    if (!callbacks_.rebalance) rd_kafka_poll(handle_, 0);
    const bool hopeless = refused_ || all_down_ || callbacks_.rebalance;
    if (!may_pass(result) || (hopeless && wait_ms >= patience_when_down_ms) ||
        2 * wait_ms > request_timeout_ms) {
      check(result, "reach");
    }
  }
}

std::vector<Partition> Client::partitions() {
  std::vector<Partition> found;
  const Metadata listing = metadata(options_.topics.size() == 1 ? options_.topics.data() : nullptr);
  const std::span topics(listing->topics, listing->topic_cnt);
  for (const rd_kafka_metadata_topic_t& topic : topics) {
    const bool wanted = options_.pattern
                            ? options_.pattern(topic.topic)
                            : std::ranges::binary_search(options_.topics, std::string(topic.topic));
    if (!wanted || topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
    check(topic.err, fmt::format("read topic '{}' of", topic.topic));
    for (std::int32_t number = 0; number < topic.partition_cnt; ++number)
      found.push_back({topic.topic, number});
  }
  std::ranges::sort(found);
  for (const std::string& topic : options_.topics) {
    if (std::ranges::binary_search(found, Partition{topic})) continue;
    // A listing of all topics leaves out those that we may not see; asking by name tells which it is.
    const Metadata named = metadata(&topic);
    if (named->topic_cnt > 0 && named->topics->err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      check(named->topics->err, fmt::format("read topic '{}' of", topic));
    }
    fail(Error::Kind::not_found, "topic '{}' does not exist in Kafka at {}", topic, options_.brokers);
  }
  return found;
}

const std::string& Client::cluster_id() {
  if (cluster_id_.empty()) {
    char* id = rd_kafka_clusterid(handle_, request_timeout_ms);
    if (id == nullptr)
      fail(Error::Kind::unavailable, "Kafka at {} does not tell its cluster id", options_.brokers);
    cluster_id_ = id;
    rd_kafka_mem_free(handle_, id);
  }
  return cluster_id_;
}

Offsets Client::offsets_at(std::span<const Partition> partitions, std::int64_t time_ms) {
  if (partitions.empty()) return {};
  // Asked first, so that a record that arrives between the two questions is not skipped.
  const Offsets ends = time_ms >= 0 ? offsets_at(partitions, latest) : Offsets();
  Offsets times;
  for (const Partition& partition : partitions) times[partition] = time_ms;
  const PartitionList list(times);
  check(rd_kafka_offsets_for_times(handle_, list.get(), request_timeout_ms), "list offsets in");
  for (const auto& item : std::span(list.get()->elems, list.get()->cnt)) {
    check(item.err, fmt::format("list the offsets of {}/{} in", item.topic, item.partition));
  }
  Offsets offsets = offsets_of(*list.get());
  for (auto& [partition, offset] : offsets) {
    if (offset >= 0) continue;
    if (time_ms < 0) check(RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE, "list offsets in");
    offset = ends.at(partition);
  }
  return offsets;
}

}  // namespace outfall::kafka
