#pragma once

#include <set>

#include "connectors/kafka/target.h"

namespace outfall::kafka {

// Most of what a broker would refuse is known from the topic's settings. For the rest, a broker refuses a
// whole request and the transaction with it, so those messages are found in transactions that are aborted.
class KafkaTransaction final : public Transaction {
 public:
  explicit KafkaTransaction(KafkaTarget& target) : target_(target) {}
  ~KafkaTransaction() override;

  [[nodiscard]] Marker marker() const override { return target_.stored_.marker; }
  void apply(JournalBatch& batch) override;
  void commit(const Marker& marker) override;

 private:
  void step(const std::function<void()>& action);
  void send_all(JournalBatch& batch);
  // Returns why not, if it is known that the message would be refused.
  std::string send(const Tuple& tuple, std::uint64_t number);
  void turn_to(std::string_view topic);
  void find_refused(JournalBatch& batch);
  // `first` is the number of the block's first tuple in the batch.
  void probe(const Block& block, std::uint64_t first, std::size_t from, std::size_t to, JournalBatch& batch);
  // Goes on with a new producer, unless another worker has committed meanwhile.
  void start_over(JournalBatch& batch);

  KafkaTarget& target_;
  const Clock::time_point began_ = Clock::now();
  const bool compressed_ = target_.options_.compression != "none";
  std::int64_t now_ms_ = 0;
  std::string topic_name_;
  const KafkaTarget::Topic* topic_ = nullptr;
  // By a tuple's number in the batch: why the broker refused it, and whether it must start a new request.
  std::map<std::uint64_t, std::string> refused_;
  std::set<std::uint64_t> breaks_;
};

}  // namespace outfall::kafka
