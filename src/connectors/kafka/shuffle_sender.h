#pragma once

#include <mutex>

#include "connectors/kafka/client.h"
#include "outfall/shuffle.h"

namespace outfall::kafka {

// An idempotent producer. It needs no transactions, so workers send side by side.
class KafkaSender final : public ShuffleSender {
 public:
  KafkaSender(const KafkaOptions& cluster, const std::vector<Channel>& channels, std::size_t memory);

  void send(std::size_t channel, int partition, std::uint64_t batch, std::string_view label,
            std::string_view message) override;
  void confirm(std::uint64_t batch) override;

 private:
  // Both need the lock, since the client's callbacks run within them.
  void wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready);
  void poll();
  void note_delivery(const rd_kafka_message_t& message);

  const std::size_t most_in_flight_;
  std::mutex mutex_;
  std::size_t in_flight_ = 0;
  std::map<std::uint64_t, std::size_t> unconfirmed_;  // Messages, by batch.
  rd_kafka_resp_err_t first_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  Clock::time_point last_progress_;
  Client client_;
  std::vector<Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
};

}  // namespace outfall::kafka
