#include "connectors/kafka/shuffle.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "base/fail.h"
#include "base/text.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/shuffle_sender.h"
#include "connectors/kafka/splits.h"
#include "connectors/kafka/topic_admin.h"

namespace outfall::kafka {
namespace {

// For a message's key and framing, and for what compression adds to bytes that it cannot shrink.
std::size_t with_framing(std::size_t message) { return message + message / 64; }

KafkaOptions read_cluster(const Setting& options) {
  // Exactly-once rests on these, or they have an option of their own.
  static const std::vector<std::string> ours{"transactional.id",
                                             "enable.idempotence",
                                             "acks",
                                             "request.required.acks",
                                             "allow.auto.create.topics",
                                             "delivery.report.only.error",
                                             "queue.buffering.max.messages",
                                             "queue.buffering.max.kbytes",
                                             "message.max.bytes"};
  const Setting& url = options["url"];
  std::optional<Setting> parts = KafkaOptions::from_url(url.text());
  if (!parts || (*parts)["topics"]) url.refuse("expected kafka://HOST:PORT, with no topic");
  parts->items.front().where = url.where;
  if (options["properties"]) parts->items.push_back(options["properties"]);
  return {*parts, ours};
}

class KafkaShuffle final : public Shuffle {
 public:
  explicit KafkaShuffle(const Setting& options)
      : cluster_(read_cluster(options)),
        prefix_(options["topic_prefix"] ? options["topic_prefix"].text() : ""),
        largest_message_(options["max_tuple"].size()) {
    constexpr std::size_t longest_prefix = 100;
    if (prefix_.size() > longest_prefix || !is_topic_name(name_for("")))
      options["topic_prefix"].refuse("may have up to 100 of a-z, A-Z, 0-9, '.', '_' and '-'");
    if (largest_message_ < (1 << 20) || largest_message_ > (512 << 20))
      options["max_tuple"].refuse("must be from 1MB to 512MB");
    if (options["replicas"]) replicas_ = static_cast<int>(options["replicas"].integer(1, INT16_MAX));
    cluster_.max_record = with_framing(largest_message_);
  }

  [[nodiscard]] std::string name_for(std::string_view words) const override {
    constexpr std::size_t longest = 128;
    std::string name(words.substr(words.size() - std::min(words.size(), longest)));
    std::ranges::replace_if(
        name,
        [](char c) {
          return !is_topic_name({&c, 1});
        },
        '-');
    return fmt::format("{}{}{}", prefix_, shuffle_topic_mark, name);
  }

  [[nodiscard]] std::size_t largest_message() const override { return largest_message_; }

  void check() override {
    ask([&](TopicAdmin& admin) { admin.try_creating(describe({name_for("check"), 1}, admin)); });
  }

  [[nodiscard]] bool exists(const Channel& channel) override {
    bool found = false;
    ask([&](TopicAdmin& admin) { found = admin.exists(channel.name); });
    return found;
  }

  void create(const Channel& channel) override {
    ask([&](TopicAdmin& admin) { admin.create(describe(channel, admin)); });
    // Its leaders take a moment to be ready.
    for (Duration pause(5); 2 * pause < Duration(request_timeout_ms); pause *= 2) {
      if (unless(Error::Kind::unavailable, [&] { static_cast<void>(ends(channel)); })) return;
      std::this_thread::sleep_for(pause);
    }
  }

  [[nodiscard]] std::vector<End> ends(const Channel& channel) override {
    std::vector<Partition> partitions;
    partitions.reserve(channel.partitions);
    for (int number = 0; number < channel.partitions; ++number) partitions.push_back({channel.name, number});
    std::vector<End> found;
    ask([&](TopicAdmin& admin) {
      // Or librdkafka would look for the partitions' leaders only after a second.
      static_cast<void>(admin.client().metadata(&channel.name));
      for (const auto& [partition, offset] : admin.client().offsets_at(partitions, latest))
        found.push_back({split_name(admin.client(), partition), offset});
    });
    return found;
  }

  void trim(const Positions& positions) override {
    Offsets offsets;
    for (const auto& [split, position] : positions) offsets[partition_of(split)] = position.offset;
    ask([&](TopicAdmin& admin) { admin.delete_before(offsets); });
  }

  [[nodiscard]] std::unique_ptr<ShuffleSender> make_sender(const std::vector<Channel>& channels,
                                                           std::size_t memory) override {
    return std::make_unique<KafkaSender>(cluster_, channels, memory);
  }

  [[nodiscard]] std::shared_ptr<Source> make_source(const std::vector<Channel>& channels,
                                                    Mailbox* mailbox) override {
    KafkaOptions reading = cluster_;
    for (const Channel& channel : channels) reading.topics.push_back(channel.name);
    std::ranges::sort(reading.topics);
    reading.address = {"kafka", {{"brokers", reading.brokers}, {"topics", join(reading.topics, ",")}}};
    reading.mailbox = mailbox;
    return make_kafka_source(std::move(reading));
  }

 private:
  void ask(const std::function<void(TopicAdmin&)>& question) {
    const std::lock_guard lock(mutex_);
    if (!admin_) admin_.emplace(cluster_);
    try {
      question(*admin_);
    } catch (const Failure& refusal) {
      fail(Error::Kind::failed, "shuffle: {}", refusal.what());
    }
  }

  // It holds the only copy of what is on its way, so it is kept as safely as Kafka's own topics, whatever the
  // defaults. Small segments soon give their room back.
  TopicAdmin::NewTopic describe(const Channel& channel, TopicAdmin& admin) const {
    const int replicas = replicas_ ? *replicas_ : admin.safe_replicas(channel.name);
    return {
        .name = channel.name,
        .partitions = channel.partitions,
        .replicas = replicas,
        .settings = {{"cleanup.policy", "delete"},
                     {"retention.ms", "-1"},
                     {"retention.bytes", "-1"},
                     {"segment.bytes", std::to_string(std::max<std::size_t>(cluster_.max_record, 64 << 20))},
                     {"max.message.bytes", std::to_string(cluster_.max_record)},
                     {"min.insync.replicas", replicas > 2 ? "2" : "1"},
                     {"unclean.leader.election.enable", "false"}}};
  }

  KafkaOptions cluster_;
  const std::string prefix_;
  const std::size_t largest_message_;
  std::optional<int> replicas_;
  std::mutex mutex_;
  std::optional<TopicAdmin> admin_;
};

}  // namespace

ComponentType<Shuffle> shuffle_type() {
  return {"kafka",
          "Carries fields and global groupings between workers, through topics of its own",
          {{.name = "url", .help = "kafka://HOST:PORT, with one or more brokers", .required = true},
           {.name = "topic_prefix", .help = "Goes before the names of its topics"},
           {.name = "replicas", .help = "Of a new topic; by default 3, or all brokers if there are fewer"},
           {.name = "max_tuple",
            .fallback = "64MB",
            .help = "A tuple that is larger, together with its source record, is rejected"},
           KafkaOptions::declare_properties()},
          [](const Setting& options, const Registry&) { return std::make_shared<KafkaShuffle>(options); }};
}

}  // namespace outfall::kafka
