#pragma once

#include "connectors/kafka/bolt_options.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/message.h"

namespace outfall::kafka {

// A transactional producer, for one thread. After any exception it is only fit to be destroyed. A Failure
// means that a broker has refused some message of the transaction, and does not tell which.
class Producer {
 public:
  struct Limits {
    std::size_t batch;      // Of what goes to a partition at once.
    std::size_t in_flight;  // Of all messages that no broker has confirmed.
  };

  // Fences all earlier producers with this id, and returns once their transactions are decided.
  Producer(const BoltOptions& options, const std::string& transactional_id, Limits limits);
  // Tries to abort, so that readers do not have to wait for the transaction's time limit.
  ~Producer();

  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }

  // Begins a transaction if there is none.
  void send(const Message& message, std::int32_t partition = RD_KAFKA_PARTITION_UA);
  void flush();
  void commit();

 private:
  using Outcome = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;

  void initialise();
  rd_kafka_topic_t* topic(std::string_view name);
  void note_delivery(const rd_kafka_message_t& message);
  void wait_a_little();
  // Returns once at most that much is in flight.
  void wait_until(std::size_t in_flight);
  void check(const Outcome& outcome);
  [[noreturn]] void explain(rd_kafka_resp_err_t error);
  [[noreturn]] void raise(rd_kafka_resp_err_t error, std::string_view text);

  const std::string id_;
  const Limits limits_;
  std::size_t in_flight_ = 0;
  rd_kafka_resp_err_t first_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  bool in_transaction_ = false;
  Client client_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>, std::less<>> topics_;
};

}  // namespace outfall::kafka
