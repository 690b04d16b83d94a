#include "connectors/kafka/fetcher.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace outfall::kafka {
namespace {

// Small enough that a reply is still in the processor's cache when it is parsed, and again when it is read.
// Less costs the broker more than it saves us.
constexpr std::size_t fetch_size = 1 << 20;
// librdkafka's own cost of holding a message, beside its bytes.
constexpr std::size_t message_overhead = 400;

Properties fetch_properties(const KafkaOptions& options, std::size_t memory) {
  const std::size_t ahead = std::clamp<std::size_t>(memory / 16, fetch_size / 4, 2 * fetch_size);
  const auto own_fetch_size = options.properties.find("fetch.max.bytes");
  const std::size_t reply =
      own_fetch_size == options.properties.end() ? fetch_size : std::stoul(own_fetch_size->second);
  Properties properties{
      {"check.crcs", "true"},  // Or damaged bytes would get valid checksums in HDFS.
      {"isolation.level", "read_committed"},
      {"enable.partition.eof", "true"},
      {"fetch.max.bytes", std::to_string(fetch_size)},
      {"max.partition.fetch.bytes", std::to_string(fetch_size)},
      {"fetch.wait.max.ms", "100"},
      // After a failed fetch, the question that gives it away comes well before the next fetch.
      {"topic.metadata.refresh.fast.interval.ms", "5"},
      {"fetch.error.backoff.ms", "500"},
      {"queued.max.messages.kbytes", std::to_string(ahead >> 10)},
      {"queued.min.messages", std::to_string(2 * ahead / message_overhead)},
      // With room for the headers of thousands of partitions.
      {"receive.message.max.bytes", std::to_string(std::max(options.max_record, reply) + fetch_size)},
  };
  // From librdkafka 2.2 on, a full queue pauses fetching for this long, woken or not.
  if (check_property("fetch.queue.backoff.ms", "1").empty()) properties["fetch.queue.backoff.ms"] = "1";
  return properties;
}

}  // namespace

Fetcher::Fetcher(const KafkaOptions& options, std::size_t memory)
    : client_(options, fetch_properties(options, memory),
              {.error =
                   [this](rd_kafka_resp_err_t error, const char* reason) {
                     trouble_.disconnected = true;
                     trouble_.all_down |= error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
                     trouble_.oversized |= std::strstr(reason, "receive.message.max.bytes") != nullptr;
                     if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) trouble_.reason = reason;
                   }}),
      queue_(rd_kafka_queue_new(client_.handle())) {}

Fetcher::~Fetcher() {
  while (!started_.empty()) stop(Partition(started_.begin()->first));
}

rd_kafka_topic_t* Fetcher::topic(const std::string& name) {
  auto& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(client_.handle(), name.c_str(), nullptr));
  return topic.get();
}

void Fetcher::start(const Partition& partition, std::int64_t offset) {
  stop(partition);
  if (rd_kafka_consume_start_queue(topic(partition.topic), partition.number, offset, queue_.get()) != 0) {
    client_.check(rd_kafka_last_error(), "read " + partition.label() + " from");
  }
  started_[partition] = offset;
}

void Fetcher::stop(const Partition& partition) {
  if (started_.erase(partition) > 0) rd_kafka_consume_stop(topic(partition.topic), partition.number);
}

// Once the queue is full, librdkafka's threads sleep for up to a second, and emptying it does not wake them.
// Setting the credentials, to what they already are, is the one call that does, and does nothing else.
void Fetcher::wake_fetching() {
  const Properties& properties = client_.options().properties;
  const auto value = [&](const char* name) {
    const auto found = properties.find(name);
    return found == properties.end() ? "" : found->second.c_str();
  };
  rd_kafka_error_destroy(
      rd_kafka_sasl_set_credentials(client_.handle(), value("sasl.username"), value("sasl.password")));
}

Fetcher::Trouble Fetcher::take_trouble() {
  rd_kafka_poll(client_.handle(), 0);
  return std::exchange(trouble_, {});
}

Offsets Fetcher::first_times(const Offsets& offsets) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(3);
  Offsets times;
  for (const auto& [partition, offset] : offsets) start(partition, offset);
  for (Offsets waiting = offsets; !waiting.empty() && Clock::now() < deadline;) {
    std::vector<Partition> answered;
    poll([&](const rd_kafka_message_t& message) {
      if (message.rkt == nullptr) return;
      const Partition partition{rd_kafka_topic_name(message.rkt), message.partition};
      if (waiting.erase(partition) == 0) return;
      answered.push_back(partition);
      if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR)
        times[partition] = rd_kafka_message_timestamp(&message, nullptr);
    });
    for (const Partition& partition : answered) stop(partition);
    rd_kafka_poll(client_.handle(), 0);
    if (trouble_.oversized) break;
  }
  for (const auto& [partition, offset] : offsets) stop(partition);
  return times;
}

}  // namespace outfall::kafka
