#include "connectors/kafka/group_member.h"

#include "base/fail.h"
#include "base/host.h"

namespace outfall::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto look_for_topics_every = 5s;
// If our commit takes longer, the next owner reads from the ledger's older position, and one of us replays.
constexpr auto longest_release = 20s;
// Long enough for a new group's first assignment, which brokers delay by 3 s.
constexpr auto longest_goodbye = 5s;

// A static member that comes back gets its partitions at once, without waiting for its old session to time
// out. The partitions are part of its name, because a broker would also give it back an outdated assignment.
std::string instance_id(std::string series, const std::vector<Partition>& partitions, Descriptor& seat) {
  for (const Partition& partition : partitions) series += ' ' + partition.label();
  return "outfall-" + take_seat(series, seat);
}

}  // namespace

GroupMember::GroupMember(const KafkaOptions& options, const std::string& group,
                         std::vector<Partition> partitions)
    : partitions_(std::move(partitions)),
      client_(options,
              {{"group.id", group},
               {"group.instance.id", instance_id(group, partitions_, seat_)},
               {"partition.assignment.strategy", "roundrobin"},
               {"session.timeout.ms", "10000"},
               {"heartbeat.interval.ms", "1000"},
               {"topic.metadata.refresh.interval.ms", "5000"},
               {"metadata.max.age.ms", "900000"}},
              {.rebalance = [this](auto event, const auto& list) { rebalance(event, list); },
               .offsets_committed = [this](auto result) { offsets_stored(result); }}) {
  rd_kafka_poll_set_consumer(client_.handle());
  events_.reset(rd_kafka_queue_get_consumer(client_.handle()));
  thread_ = std::thread([this] {
    try {
      serve();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
    }
  });
}

GroupMember::~GroupMember() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake();
  thread_.join();
}

void GroupMember::wake() {
  release_.notify_one();
  rd_kafka_queue_yield(events_.get());
}

void GroupMember::join() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(joining_, true)) wake();
}

std::optional<GroupMember::Change> GroupMember::take_change() {
  const std::lock_guard lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  return std::exchange(change_, {});
}

void GroupMember::released() {
  const std::lock_guard lock(mutex_);
  releasing_ = false;
  release_.notify_one();
}

void GroupMember::store(const Offsets& offsets) {
  const std::lock_guard lock(mutex_);
  for (const auto& [partition, offset] : offsets) unsent_[partition] = offset;
  wake();
}

void GroupMember::serve() {
  for (auto next_look = Clock::now() + look_for_topics_every;; poll()) {
    std::unique_lock lock(mutex_);
    if (closing_) break;
    const bool joining = joining_;
    lock.unlock();
    if (joining && !subscribed_) subscribe(partitions_);
    if (joining && client_.options().pattern && Clock::now() >= next_look) {
      unless(Error::Kind::unavailable, [&] {
        if (auto found = client_.partitions(); found != partitions_)
          subscribe(partitions_ = std::move(found));
      });
      next_look = Clock::now() + look_for_topics_every;
    }
  }
  leave();
}

void GroupMember::poll() {
  send_offsets();
  const Owned<rd_kafka_message_t, rd_kafka_message_destroy> event(
      rd_kafka_consumer_poll(client_.handle(), 500));
  // Also with no rival: after a session's time-out, librdkafka may send offsets without its member id.
  if (rd_kafka_fatal_error(client_.handle(), nullptr, 0) == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID)
    fail(Error::Kind::superseded, "the seat in the consumer group is lost");
  if (!event || !subscribed_) return;
  // The rest pass, or concern a topic, which the spout sees for itself.
  if (event->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED || event->err == RD_KAFKA_RESP_ERR__FATAL ||
      event->err == RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL ||
      event->err == RD_KAFKA_RESP_ERR_INVALID_GROUP_ID ||
      event->err == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT) {
    fail(Error::Kind::failed, "cannot take part in the consumer group: {}; choose another with `group`",
         rd_kafka_message_errstr(event.get()));
  }
}

// By name, not by pattern, so that a pattern means the same here as everywhere else.
void GroupMember::subscribe(const std::vector<Partition>& partitions) {
  Offsets topics;
  for (const Partition& partition : partitions) topics[{partition.topic, RD_KAFKA_PARTITION_UA}] = 0;
  if (topics.empty()) return;
  client_.check(rd_kafka_subscribe(client_.handle(), PartitionList(topics).get()), "join the group in");
  subscribed_ = true;
}

void GroupMember::rebalance(rd_kafka_resp_err_t event, const rd_kafka_topic_partition_list_t& list) {
  assigned_ = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
  std::unique_lock lock(mutex_);
  change_ = {assigned_};
  if (assigned_) {
    for (const auto& [partition, offset] : offsets_of(list)) change_->partitions.push_back(partition);
  } else {
    releasing_ = true;
    release_.wait_for(lock, longest_release, [&] { return !releasing_ || closing_; });
  }
  lock.unlock();
  // This handle never fetches.
  rd_kafka_assign(client_.handle(), assigned_ ? PartitionList({}).get() : nullptr);
  rd_kafka_yield(client_.handle());
}

void GroupMember::send_offsets() {
  if (!in_flight_.empty() || subscribed_ != assigned_ || Clock::now() < retry_at_) return;
  {
    const std::lock_guard lock(mutex_);
    in_flight_.swap(unsent_);
  }
  if (in_flight_.empty()) return;
  const rd_kafka_resp_err_t result = rd_kafka_commit(client_.handle(), PartitionList(in_flight_).get(), 1);
  if (result != RD_KAFKA_RESP_ERR_NO_ERROR) offsets_stored(result);
}

void GroupMember::offsets_stored(rd_kafka_resp_err_t result) {
  const std::lock_guard lock(mutex_);
  // Only lag monitors need them, so a failure delays no exit.
  if (result != RD_KAFKA_RESP_ERR_NO_ERROR && !closing_ &&
      result != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    unsent_.merge(in_flight_);
    retry_at_ = Clock::now() + 1s;
  }
  in_flight_.clear();
  rd_kafka_yield(client_.handle());
}

void GroupMember::leave() {
  const Clock::time_point deadline = Clock::now() + longest_goodbye;
  const auto all_stored = [&] {
    const std::lock_guard lock(mutex_);
    return unsent_.empty() && in_flight_.empty();
  };
  retry_at_ = {};
  // A member that is still joining would be left behind in the group, and hold up the others.
  while ((!all_stored() || subscribed_ != assigned_) && Clock::now() < deadline) poll();
  if (!assigned_) return;
  // Closing would keep a static member's partitions for it. Unsubscribing hands them over now.
  rd_kafka_unsubscribe(client_.handle());
  while (assigned_ && Clock::now() < deadline) poll();
  if (rd_kafka_error_t* error = rd_kafka_consumer_close_queue(client_.handle(), events_.get())) {
    return rd_kafka_error_destroy(error);
  }
  while (rd_kafka_consumer_closed(client_.handle()) == 0 && Clock::now() < deadline) {
    rd_kafka_event_destroy(rd_kafka_queue_poll(events_.get(), 5));
  }
}

}  // namespace outfall::kafka
