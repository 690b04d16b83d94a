#include "connectors/kafka/markers.h"

#include "base/fail.h"
#include "base/text.h"

namespace outfall::kafka {
namespace {

// A value is lines of text: this, and then the members of StoredMarker. Later releases may add lines.
constexpr std::string_view first_line = "outfall marker 1";
constexpr std::size_t line_count = 7;

// A read cannot begin until the last one's fetch has been answered.
KafkaOptions with_short_fetches(KafkaOptions options) {
  options.properties["fetch.wait.max.ms"] = "10";
  return options;
}

}  // namespace

std::string marker_key(const MarkerOwner& owner) { return owner.ledger + '-' + owner.sink; }

// It is kept as safely as Kafka's own topics, whatever the default. Small segments are soon compacted, and
// the ends of transactions go with the tombstones.
TopicAdmin::NewTopic new_marker_topic(const std::string& name, TopicAdmin& admin) {
  return {
      .name = name,
      .partitions = 1,
      .replicas = admin.safe_replicas(name),
      .settings = {
          {"cleanup.policy", "compact"}, {"segment.bytes", "67108864"}, {"delete.retention.ms", "3600000"}}};
}

void send_marker(const std::string& topic, const std::string& key, const StoredMarker& stored,
                 Producer& producer) {
  const std::string value =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", first_line, stored.marker.number, stored.marker.receipt,
                  stored.topics_created, stored.last_topic, stored.topic_template, stored.topology);
  producer.send({.topic = topic, .key = key, .value = value, .time_ms = 0}, 0);
}

MarkerReader::MarkerReader(const BoltOptions& options, TopicAdmin& admin)
    : partition_{options.marker_topic, 0},
      reading_(with_short_fetches(options.cluster)),
      admin_(admin),
      fetcher_(reading_, 0) {}

StoredMarker MarkerReader::parse(const std::string& key, const std::string& value) const {
  const std::vector<std::string> lines = split(value, '\n');
  if (lines.size() < line_count || lines[0] != first_line || !parse_integer(lines[1])) {
    fail(Error::Kind::failed,
         "'{}' in topic '{}' is no marker that this release can read; check `marker_topic`", key,
         partition_.topic);
  }
  return {.marker = {static_cast<std::uint64_t>(*parse_integer(lines[1])), lines[2]},
          .topology = lines[6],
          .topic_template = lines[5],
          .last_topic = lines[4],
          .topics_created = parse_integer(lines[3]).value_or(0)};
}

std::int64_t MarkerReader::offset_at(Client& client, std::int64_t time_ms) const {
  // Or librdkafka would look for the partition's leader only after a second.
  static_cast<void>(client.metadata(&partition_.topic));
  return client.offsets_at({&partition_, 1}, time_ms).at(partition_);
}

std::map<std::string, std::string> MarkerReader::scan(std::int64_t from, std::int64_t end) {
  std::map<std::string, std::string> values;
  if (from >= end) return values;
  // It keeps the handle that the answer is for, so the fetch starts at once.
  static_cast<void>(fetcher_.topic(partition_.topic));
  static_cast<void>(fetcher_.client().metadata(&partition_.topic));
  fetcher_.start(partition_, from);
  for (Clock::time_point last_progress = Clock::now(); from < end;) {
    const std::int64_t before = from;
    fetcher_.poll([&](const rd_kafka_message_t& message) {
      const bool at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      from = std::max(from, message.offset + (at_end ? 0 : 1));
      if (at_end) return;
      fetcher_.client().check(message.err, fmt::format("read topic '{}' of", partition_.topic));
      const std::string key(std::string_view(static_cast<const char*>(message.key), message.key_len));
      values[key] = std::string_view(static_cast<const char*>(message.payload), message.len);
    });
    static_cast<void>(fetcher_.take_trouble());
    if (from > before) last_progress = Clock::now();
    if (Clock::now() - last_progress > Duration(request_timeout_ms)) {
      fail(Error::Kind::unavailable,
           "cannot read topic '{}' to its end, as when another's transaction is open in it",
           partition_.topic);
    }
  }
  fetcher_.stop(partition_);
  return values;
}

// From the end, since workers that take turns read it for each batch.
StoredMarker MarkerReader::read(const std::string& key) {
  const std::int64_t first = offset_at(admin_.client(), earliest);
  const std::int64_t end = offset_at(admin_.client(), latest);
  for (std::int64_t span = 256;; span *= 16) {
    const std::map<std::string, std::string> values = scan(std::max(first, end - span), end);
    const auto found = values.find(key);
    if (found != values.end()) return found->second.empty() ? StoredMarker() : parse(key, found->second);
    if (end - span <= first) return {};
  }
}

std::map<std::string, StoredMarker> MarkerReader::read_all() {
  std::map<std::string, StoredMarker> markers;
  for (const auto& [key, value] :
       scan(offset_at(admin_.client(), earliest), offset_at(fetcher_.client(), latest))) {
    if (value.starts_with(first_line)) markers[key] = parse(key, value);
  }
  return markers;
}

}  // namespace outfall::kafka
