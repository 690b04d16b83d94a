#include "connectors/kafka/target.h"

#include <thread>

#include "base/fail.h"
#include "connectors/kafka/message.h"
#include "connectors/kafka/transaction.h"

namespace outfall::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration least_patience = 100ms;
constexpr Clock::duration most_patience = 60s;
constexpr auto look_at_topics_every = 60s;

}  // namespace

KafkaTarget::Connections& KafkaTarget::connections() {
  if (!connections_) connections_ = std::make_unique<Connections>(options_);
  return *connections_;
}

void KafkaTarget::guard(const std::function<void()>& step) {
  try {
    step();
  } catch (const Failure& failure) {
    producer_.reset();
    fail(Error::Kind::failed, "Kafka at {} refuses what Outfall needs: {}", options_.cluster.brokers,
         failure.what());
  } catch (const Error& error) {
    producer_.reset();
    if (error.kind() != Error::Kind::superseded) connections_.reset();
    throw;
  }
}

bool KafkaTarget::check_marker_topic() {
  const std::string& name = options_.marker_topic;
  const bool exists = connections().admin.exists(name);
  if (exists ? topic(name).rules.deletes : !options_.create_topics) {
    fail(Error::Kind::failed,
         "Kafka at {} needs the topic '{}' with cleanup.policy=compact, to keep track of what has landed; {}",
         options_.cluster.brokers, name, exists ? "set that, or choose another `marker_topic`" : "create it");
  }
  return exists;
}

Preview KafkaTarget::preview(const Tuple& tuple) const {
  const Message message = Message::of(tuple);
  const std::string key = message.key.is_null() ? "" : message.key.to_string() + '\t';
  return {"topic " + message.topic.to_string(),
          key + (message.value.is_null() ? "null" : message.value.to_string())};
}

void KafkaTarget::check() {
  guard([&] {
    TopicAdmin& admin = connections().admin;
    if (!check_marker_topic()) admin.try_creating(new_marker_topic(options_.marker_topic, admin));
    if (options_.topic.variables.empty() && !admin.exists(options_.topic_text)) {
      if (!options_.create_topics) {
        fail(Error::Kind::failed, "topic '{}' does not exist in Kafka at {}, and `create_topics` is off",
             options_.topic_text, options_.cluster.brokers);
      }
      admin.try_creating({options_.topic_text});
    }
    // Under an id of its own, so that it fences no worker.
    const Producer trial(options_, "outfall-check", {batch_size_, 0});
  });
}

std::string KafkaTarget::find_foreign_output(const MarkerOwner& owner) {
  std::string found;
  guard([&] {
    if (!connections().admin.exists(options_.marker_topic)) return;
    for (const auto& [key, stored] : connections().markers.read_all()) {
      if (key != marker_key(owner) && stored.topology == owner.topology &&
          stored.topic_template == options_.topic_text && !stored.last_topic.empty() &&
          key.substr(key.find('-') + 1) == owner.sink && connections().admin.exists(stored.last_topic)) {
        found = fmt::format("what '{}' wrote to topic '{}'", owner.sink, stored.last_topic);
      }
    }
  });
  return found;
}

std::unique_ptr<Transaction> KafkaTarget::begin(const MarkerOwner& owner) {
  if (std::exchange(key_, marker_key(owner)) != key_) producer_.reset();
  if (!producer_) {
    guard([&] {
      TopicAdmin& admin = connections().admin;
      if (!check_marker_topic()) admin.create(new_marker_topic(options_.marker_topic, admin));
      if (std::exchange(fenced_, false)) wait_for_winner();
      fence();
      stored_ = connections().markers.read(key_);
      topics_created_ = std::max(topics_created_, stored_.topics_created);
    });
  }
  stored_.topology = owner.topology;
  stored_.topic_template = options_.topic_text;
  return std::make_unique<KafkaTransaction>(*this);
}

// Two workers that fenced each other at once would never finish a batch. But the winner may be dead, or have
// had nothing to send.
void KafkaTarget::wait_for_winner() {
  patience_ = std::clamp(2 * patience_, least_patience, most_patience);
  const Clock::time_point deadline = Clock::now() + patience_;
  while (connections().markers.read(key_).marker == stored_.marker && Clock::now() < deadline)
    std::this_thread::sleep_for(patience_ / 30);
}

void KafkaTarget::fence() {
  // librdkafka holds a message a second time while it is on its way.
  const std::size_t in_flight = std::clamp<std::size_t>(memory_ / 4, 2 << 20, 16 << 20);
  producer_.emplace(options_, "outfall-" + key_, Producer::Limits{batch_size_, in_flight});
}

const KafkaTarget::Topic& KafkaTarget::topic(std::string_view name) {
  auto& topics = connections().topics;
  const auto found = topics.find(name);
  return found != topics.end() ? found->second
                               : topics.emplace(name, look_at(std::string(name))).first->second;
}

void KafkaTarget::forget_old_topics() {
  std::erase_if(connections().topics, [now = Clock::now()](const auto& topic) {
    return !topic.second.fault.empty() || now - topic.second.looked_at > look_at_topics_every;
  });
}

KafkaTarget::Topic KafkaTarget::look_at(const std::string& name) try {
  TopicAdmin& admin = connections().admin;
  if (!admin.exists(name)) {
    if (!options_.create_topics)
      return {fmt::format("topic '{}' does not exist, and `create_topics` is off", name)};
    if (topics_created_ >= options_.max_new_topics) {
      return {fmt::format("topic '{}' does not exist, and {} have been created, which is `max_new_topics`",
                          name, topics_created_)};
    }
    admin.create({name});
    ++topics_created_;
  }
  return {.rules = admin.rules(name), .looked_at = Clock::now()};
} catch (const Failure& failure) {
  return {failure.what()};
}

}  // namespace outfall::kafka
