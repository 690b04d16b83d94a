#include "connectors/kafka/shuffle_sender.h"

#include <thread>

#include "base/fail.h"

namespace outfall::kafka {

// librdkafka holds a message a second time while it is on its way.
KafkaSender::KafkaSender(const KafkaOptions& cluster, const std::vector<Channel>& channels,
                         std::size_t memory)
    : most_in_flight_(memory / 2),
      client_(cluster,
              {{"enable.idempotence", "true"},
               {"compression.codec", "lz4"},
               {"linger.ms", "2"},
               {"message.max.bytes", std::to_string(cluster.max_record)},
               {"queue.buffering.max.messages", "10000000"},
               {"queue.buffering.max.kbytes", "2147483647"},
               {"allow.auto.create.topics", "false"},
               {"topic.metadata.refresh.fast.interval.ms", "20"},
               {"retry.backoff.ms", "20"}},
              {.delivered = [this](const rd_kafka_message_t& message) { note_delivery(message); }}) {
  for (const Channel& channel : channels) {
    topics_.emplace_back(rd_kafka_topic_new(client_.handle(), channel.name.c_str(), nullptr));
    // Now, so that the first batch does not wait for a connection.
    static_cast<void>(client_.metadata(&channel.name));
  }
}

void KafkaSender::send(std::size_t channel, int partition, std::uint64_t batch, std::string_view label,
                       std::string_view message) {
  std::unique_lock lock(mutex_);
  wait_until(lock, [&] { return in_flight_ <= most_in_flight_; });
  if (in_flight_ == 0) last_progress_ = Clock::now();
  in_flight_ += message.size();
  ++unconfirmed_[batch];
  lock.unlock();
  if (rd_kafka_produce(topics_[channel].get(), partition, RD_KAFKA_MSG_F_COPY,
                       const_cast<char*>(message.data()), message.size(), label.data(), label.size(),
                       reinterpret_cast<void*>(batch)) == 0) {  // NOLINT(performance-no-int-to-ptr)
    return;
  }
  const rd_kafka_resp_err_t error = rd_kafka_last_error();
  lock.lock();
  first_error_ = error;
  poll();
}

void KafkaSender::confirm(std::uint64_t batch) {
  std::unique_lock lock(mutex_);
  wait_until(lock, [&] { return !unconfirmed_.contains(batch); });
}

void KafkaSender::wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready) {
  poll();
  if (ready()) return;
  const Blocking blocking;
  while (!ready()) {
    if (Clock::now() - last_progress_ > Duration(request_timeout_ms))
      first_error_ = RD_KAFKA_RESP_ERR__TIMED_OUT;
    // Outside the lock, so that the next batch is sent while this one is confirmed.
    lock.unlock();
    std::this_thread::sleep_for(Duration(1));
    lock.lock();
    poll();
  }
}

void KafkaSender::poll() {
  rd_kafka_poll(client_.handle(), 0);
  if (first_error_ == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const bool lasting = first_error_ == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
                       first_error_ == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
                       first_error_ == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
                       first_error_ == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
                       first_error_ == RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE;
  fail(lasting ? Error::Kind::failed : Error::Kind::unavailable,
       "cannot write to the shuffle's topics in Kafka at {}: {}", client_.options().brokers,
       rd_kafka_err2str(first_error_));
}

void KafkaSender::note_delivery(const rd_kafka_message_t& message) {
  if (first_error_ == RD_KAFKA_RESP_ERR_NO_ERROR) first_error_ = message.err;
  last_progress_ = Clock::now();
  in_flight_ -= message.len;
  const auto batch = unconfirmed_.find(reinterpret_cast<std::uint64_t>(message._private));
  if (--batch->second == 0) unconfirmed_.erase(batch);
}

}  // namespace outfall::kafka
