#pragma once

#include "connectors/kafka/fetcher.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/topic_admin.h"
#include "outfall/target.h"

// Markers are the messages of one compacted partition. A consumer group's offsets would be simpler to read,
// but they expire, and a batch whose marker had gone would be sent again.
namespace outfall::kafka {

struct StoredMarker {
  Marker marker;
  std::string topology;
  std::string topic_template;
  std::string last_topic;  // That a message went to.
  std::int64_t topics_created = 0;
};

[[nodiscard]] std::string marker_key(const MarkerOwner& owner);
[[nodiscard]] TopicAdmin::NewTopic new_marker_topic(const std::string& name, TopicAdmin& admin);
void send_marker(const std::string& topic, const std::string& key, const StoredMarker& stored,
                 Producer& producer);

// For one thread.
class MarkerReader {
 public:
  MarkerReader(const BoltOptions& options, TopicAdmin& admin);

  // Waits for the transactions that are open now, since a later one may be committed and hold the answer.
  [[nodiscard]] StoredMarker read(const std::string& key);
  // By key. It waits for no transaction, and so may lack the newest.
  [[nodiscard]] std::map<std::string, StoredMarker> read_all();

 private:
  [[nodiscard]] std::int64_t offset_at(Client& client, std::int64_t time_ms) const;
  // The last value of each key, from one offset up to at least the other.
  [[nodiscard]] std::map<std::string, std::string> scan(std::int64_t from, std::int64_t end);
  [[nodiscard]] StoredMarker parse(const std::string& key, const std::string& value) const;

  const Partition partition_;
  const KafkaOptions reading_;
  TopicAdmin& admin_;
  Fetcher fetcher_;
};

}  // namespace outfall::kafka
