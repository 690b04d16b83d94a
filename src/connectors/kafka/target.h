#pragma once

#include <atomic>

#include "connectors/kafka/markers.h"

namespace outfall::kafka {

// Keeps its producer and its marker from one batch to the next, since a commit proves both current.
class KafkaTarget final : public Target {
 public:
  explicit KafkaTarget(const BoltOptions& options) : options_(options), batch_size_(options.largest_batch) {}

  // Safe on any thread.
  void set_memory(std::size_t share) { memory_ = share; }

  void check() override;
  std::string find_foreign_output(const MarkerOwner& owner) override;
  [[nodiscard]] std::unique_ptr<Transaction> begin(const MarkerOwner& owner) override;
  [[nodiscard]] Preview preview(const Tuple& tuple) const override;

 private:
  friend class KafkaTransaction;

  struct Topic {
    std::string fault;  // Why no message can go to it.
    TopicRules rules;
    Clock::time_point looked_at;
  };
  struct Connections {
    explicit Connections(const BoltOptions& options) : admin(options.cluster), markers(options, admin) {}

    TopicAdmin admin;
    MarkerReader markers;
    std::map<std::string, Topic, std::less<>> topics;
  };

  Connections& connections();
  // Runs a step. If it fails, the next transaction starts afresh.
  void guard(const std::function<void()>& step);
  // True if it exists. Fails if it does not and must not be created.
  bool check_marker_topic();
  void wait_for_winner();
  void fence();
  // Creates the topic if it is missing.
  const Topic& topic(std::string_view name);
  [[nodiscard]] Topic look_at(const std::string& name);
  void forget_old_topics();

  const BoltOptions& options_;
  std::atomic<std::size_t> memory_ = 0;
  std::unique_ptr<Connections> connections_;
  std::optional<Producer> producer_;
  std::string key_;
  StoredMarker stored_;
  std::size_t batch_size_;
  std::int64_t topics_created_ = 0;
  // For taking turns with other workers.
  bool fenced_ = false;
  Clock::duration patience_{};
};

}  // namespace outfall::kafka
