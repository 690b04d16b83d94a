#pragma once

#include <exception>

#include "base/activity.h"
#include "connectors/kafka/client.h"

namespace outfall::kafka {

// Reads partitions from given offsets, outside any group, so that no rebalance can come between it and
// its messages. Used by one thread.
class Fetcher {
 public:
  // What has gone wrong with the connections since the last look.
  struct Trouble {
    bool disconnected = false;
    bool all_down = false;
    bool oversized = false;  // A broker tried to send more than `max_record`, and was cut off.
    std::string reason;
  };

  // `memory` bounds what is fetched ahead.
  Fetcher(const KafkaOptions& options, std::size_t memory);
  ~Fetcher();

  [[nodiscard]] Client& client() { return client_; }
  // The handle by which messages name their topic.
  [[nodiscard]] rd_kafka_topic_t* topic(const std::string& name);
  // `offset` may be RD_KAFKA_OFFSET_BEGINNING. What was fetched for the partition before is dropped.
  void start(const Partition& partition, std::int64_t offset);
  void stop(const Partition& partition);

  // Passes `take` each message or partition error that has arrived, waiting a little for the first.
  template <class Take>
  void poll(Take&& take);
  [[nodiscard]] Trouble take_trouble();

  // The time of the first record from each offset on, for those that answer soon.
  [[nodiscard]] Offsets first_times(const Offsets& offsets);

 private:
  void wake_fetching();

  Trouble trouble_;
  Client client_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  Offsets started_;
};

// The callback form hands over all that is queued under one lock; the others take it for each message.
template <class Take>
void Fetcher::poll(Take&& take) {
  constexpr int wait_ms = 20;
  struct Call {
    Fetcher& fetcher;
    Take& take;
    bool woke = false;
    std::exception_ptr error;
    Activity::Scope scope{Doing::waiting};
  } call{*this, take};
  const auto callback = [](rd_kafka_message_t* message, void* opaque) {
    Call& state = *static_cast<Call*>(opaque);
    if (!state.woke) [[unlikely]] {
      state.woke = true;
      state.scope.become(Doing::working);
      state.fetcher.wake_fetching();
    }
    try {
      state.take(*message);
    } catch (...) {
      state.error = std::current_exception();
      rd_kafka_yield(state.fetcher.client_.handle());
    }
  };
  const int taken = rd_kafka_consume_callback_queue(queue_.get(), wait_ms, callback, &call);
  if (call.error) std::rethrow_exception(call.error);
  // The queue held only what is never shown, such as transaction markers.
  if (taken > 0 && !call.woke) wake_fetching();
}

}  // namespace outfall::kafka
