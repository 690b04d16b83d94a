#include "connectors/kafka/client.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "outfall/log.h"

namespace outfall::kafka {
namespace {

using Conf = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using ShortText = std::array<char, 512>;

std::string set_property(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  ShortText fault{};
  const bool taken =
      rd_kafka_conf_set(conf, name.c_str(), value.c_str(), fault.data(), fault.size()) == RD_KAFKA_CONF_OK;
  return taken ? "" : fault.data();
}

std::string get_property(const rd_kafka_conf_t* conf, const char* name) {
  ShortText value{};
  std::size_t size = value.size();
  rd_kafka_conf_get(conf, name, value.data(), &size);
  return value.data();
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

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

constexpr const char* advice_on_hang_up = "; check security.protocol, and any client certificate";

bool is_hang_up(std::string_view reason) {
  return std::ranges::any_of(
      std::array{"Disconnected", "Connection reset", "Broken pipe", "transport failure"},
      [&](const char* words) { return has(reason, words); });
}

// A broker that stops in mid-handshake has refused nothing, and a KDC or a ticket may come back.
bool is_refusal(rd_kafka_resp_err_t error, std::string_view reason) {
  return (error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR__SSL) &&
         !is_hang_up(reason) && !has(reason, "GSSAPI Error");
}

// Kafka 4 takes an old librdkafka's SCRAM nonce for a wrong password, and 4.0.0 hides its GSSAPI from one.
std::string version_advice(std::string_view mechanism, std::string_view reason) {
  constexpr int sound_scram = 0x020601ff;
  constexpr int sound_gssapi = 0x020b00ff;
  if (mechanism.starts_with("SCRAM") && rd_kafka_version() < sound_scram &&
      has(reason, "invalid credentials")) {
    return fmt::format(
        "; if the password is right, librdkafka {} is too old for this broker: SCRAM with Kafka 4 needs "
        "2.6.1 or later, so install that or put its folder in LD_LIBRARY_PATH",
        rd_kafka_version_str());
  }
  if (rd_kafka_version() < sound_gssapi && has(reason, "GSSAPI authentication not supported")) {
    return fmt::format(
        "; librdkafka {} is too old for Kerberos with Kafka 4.0.0: install 2.11 or later, or upgrade the "
        "broker to 4.0.1",
        rd_kafka_version_str());
  }
  return "";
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
  set_up_login(conf.get());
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
  const auto watch = [](rd_kafka_t* handle, const rd_kafka_conf_t*, void* client, char*, std::size_t) {
    const auto on_request = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api, std::int16_t,
                               std::int32_t, std::size_t, void* self) {
      static_cast<Client*>(self)->note_request(api);
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    const auto on_state = [](rd_kafka_t*, std::int32_t, const char*, const char*, int, const char* state,
                             void* self) {
      if (has(state, "HANDSHAKE")) static_cast<Client*>(self)->shook_hands_ = true;
      if (has(state, "APIVERSION")) static_cast<Client*>(self)->connected_ = true;
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    rd_kafka_interceptor_add_on_broker_state_change(handle, "outfall", on_state, client);
    return rd_kafka_interceptor_add_on_request_sent(handle, "outfall", on_request, client);
  };
  rd_kafka_conf_interceptor_add_on_new(conf.get(), "outfall", watch, this);
  ShortText fault{};
  handle_ = rd_kafka_new(callbacks_.delivered ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf.get(),
                         fault.data(), fault.size());
  if (handle_ == nullptr) fail(Error::Kind::usage, "Kafka's properties: {}", fault.data());
  static_cast<void>(conf.release());  // The handle owns it now.
}

// Closing would wait for a coordinator that may be down. A group member has left by now if it could.
Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

void Client::set_up_login(rd_kafka_conf_t* conf) {
  const std::string protocol = get_property(conf, "security.protocol");
  for (const auto& [name, value] : options_.properties) {
    if ((name.starts_with("sasl.") && !has(protocol, "sasl")) ||
        (name.starts_with("ssl.") && !has(protocol, "ssl")))
      log::warn_once(fmt::format("Kafka's {} has no effect while security.protocol is {}", name, protocol));
  }
  if (has(protocol, "sasl")) mechanism_ = get_property(conf, "sasl.mechanisms");
  if (mechanism_ != "GSSAPI" || options_.properties.contains("sasl.kerberos.kinit.cmd")) return;
  const auto given = [&](const char* name) {
    return options_.properties.contains(name) ? options_.properties.at(name) : "";
  };
  kerberos_.emplace(given("sasl.kerberos.principal"), given("sasl.kerberos.keytab"));
  set_property(conf, "sasl.kerberos.min.time.before.relogin", "0");  // Never run kinit.
}

void Client::note_request(std::int16_t api) {
  constexpr std::int16_t metadata_api = 3;
  constexpr std::int16_t sasl_handshake_api = 17;
  if (api == metadata_api) metadata_asked_ = true;
  if (!kerberos_) return;
  kerberos_->renew();
  if (api == sasl_handshake_api) kerberos_->prepare_thread();
}

void Client::note_error(rd_kafka_resp_err_t error, const char* reason) {
  // That a host's other address is closed says less than a login that failed at this one.
  const bool login_failed = refused_ || (dropped_ && !answered_);
  if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    all_down_ = true;
  } else if (!login_failed || !has(reason, "Connect to ")) {
    last_reason_ = reason + version_advice(mechanism_, reason);
    if (!answered_ && is_hang_up(reason)) last_reason_ += advice_on_hang_up;
    refused_ = is_refusal(error, reason);
    dropped_ = !has(reason, "Connect to ");
  }
  if (callbacks_.error) callbacks_.error(error, reason);
}

void Client::check(rd_kafka_resp_err_t result, std::string_view doing) const {
  if (result == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const bool unanswered = result == RD_KAFKA_RESP_ERR__TRANSPORT || result == RD_KAFKA_RESP_ERR__TIMED_OUT;
  // A newer librdkafka does not report that a broker has hung up.
  if (result == RD_KAFKA_RESP_ERR__TRANSPORT && connected_ && !answered_ && !dropped_)
    fail(Error::Kind::unavailable, "cannot {} Kafka at {}: it hung up{}", doing, options_.brokers,
         advice_on_hang_up);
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
      answered_ = true;
      all_down_ = refused_ = dropped_ = shook_hands_ = false;
      return Metadata(found);
    }
    // A group member's events are for its own loop.
    if (!callbacks_.rebalance) rd_kafka_poll(handle_, 0);
    const bool logging_in = shook_hands_ && !dropped_;
    const bool hopeless = refused_ || (all_down_ && !logging_in) || callbacks_.rebalance;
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
