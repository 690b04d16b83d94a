#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/descriptor.h"
#include "connectors/kafka/client.h"

namespace outfall::kafka {

// A place in a consumer group, which only shares out partitions and shows lag: the ledger decides what
// has landed. It has a connection and a thread of its own, so that it stays in the group however long
// the spout is held up. Its methods are for the spout's thread.
class GroupMember {
 public:
  struct Change {
    // False: give up all partitions, commit, and then call `released`.
    bool assigned = false;
    std::vector<Partition> partitions;
  };

  // It can store offsets at once, and takes part after `join`.
  GroupMember(const KafkaOptions& options, const std::string& group, std::vector<Partition> partitions);
  // Stores the last offsets and leaves, if the cluster lets it within a few seconds.
  ~GroupMember();

  void join();
  // Throws if the group cannot be joined, and `superseded` if only a new member can go on.
  [[nodiscard]] std::optional<Change> take_change();
  void released();
  void store(const Offsets& offsets);

 private:
  void serve();
  void poll();
  void subscribe(const std::vector<Partition>& partitions);
  void rebalance(rd_kafka_resp_err_t event, const rd_kafka_topic_partition_list_t& list);
  void send_offsets();
  void offsets_stored(rd_kafka_resp_err_t result);
  void leave();
  void wake();

  std::mutex mutex_;
  std::condition_variable release_;
  bool joining_ = false;
  bool closing_ = false;
  bool releasing_ = false;
  std::optional<Change> change_;
  Offsets unsent_;
  std::exception_ptr error_;

  // For its own thread.
  std::vector<Partition> partitions_;
  bool subscribed_ = false;
  bool assigned_ = false;
  Offsets in_flight_;
  Clock::time_point retry_at_;

  Descriptor seat_;
  Client client_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events_;
  std::thread thread_;
};

}  // namespace outfall::kafka
