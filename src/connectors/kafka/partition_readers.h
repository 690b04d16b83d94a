#pragma once

#include <vector>

#include "connectors/kafka/fetcher.h"
#include "outfall/spout.h"

namespace outfall::kafka {

[[nodiscard]] const Stream& record_stream();

// Turns the messages of one task's partitions into tuples and moves of their splits, and makes sure that
// each partition goes on exactly where the ledger left it.
class PartitionReaders {
 public:
  PartitionReaders(const KafkaOptions& options, SpoutContext& context);

  [[nodiscard]] Client& client() { return fetcher_.client(); }
  // Reads exactly these partitions from now on, each up to its offset.
  void assign(const Offsets& ends);
  void read();
  // For a shuffle: goes on with the partitions that no longer have to wait.
  void resume();

  [[nodiscard]] bool idle() const { return unfinished_ == 0; }
  // Where the partitions stand, committed or not.
  [[nodiscard]] Offsets positions() const;

 private:
  struct Reader {
    Partition partition;
    SplitPtr split;
    std::int64_t end = 0;
    std::int64_t next = 0;
    std::int64_t oldest = 0;  // Retention is known to have taken the records before this.
    // The last record that was read is fetched again, to see that it is still the same.
    bool verifying = false;
    bool finished = false;
    rd_kafka_resp_err_t fault = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::string fault_text;
    std::string awaited;  // The label of the shuffle's message at which it is finished for now.
  };
  using Key = std::pair<const rd_kafka_topic_t*, std::int32_t>;
  // Our own faults travel as librdkafka's nearest codes.
  static constexpr rd_kafka_resp_err_t replaced = RD_KAFKA_RESP_ERR__INCONSISTENT;
  static constexpr rd_kafka_resp_err_t oversized = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;

  // `first` is for a partition with no position.
  void start(Reader& reader, std::int64_t first = RD_KAFKA_OFFSET_BEGINNING);
  void note_contact();
  void take(const rd_kafka_message_t& message);
  bool admit(Reader& reader, const rd_kafka_message_t& message);
  void emit(Reader& reader, const rd_kafka_message_t& message);
  void end_run_of_records();
  void skip_to(Reader& reader, std::int64_t offset);
  void set_fault(Reader& reader, rd_kafka_resp_err_t fault, std::string text = {});

  void tell_mailbox() const;
  void post(Reader& reader, const rd_kafka_message_t& message);

  void handle_fault(Reader& reader);
  void find_place_again(Reader& reader);
  void handle_trouble(const Fetcher::Trouble& trouble);
  void find_oversized();
  void halt(Reader& reader, const std::string& cause, std::string_view remedy, std::string_view seek_to);

  const KafkaOptions& options_;
  SpoutContext& context_;
  const bool key_read_;
  const bool headers_read_;
  const std::int64_t from_ms_;
  const std::int64_t until_ms_;
  Fetcher fetcher_;
  Buffer headers_;
  std::map<Key, Reader> readers_;
  std::size_t unfinished_ = 0;

  // Within one poll: the run of records, all of one partition, that is being added to one block.
  Key key_{};
  Reader* reader_ = nullptr;
  Block* block_ = nullptr;
  std::string_view topic_;
  const Origin* last_origin_ = nullptr;
  std::int64_t last_timestamp_ = 0;
  std::int64_t arrival_ms_ = 0;
  bool first_of_poll_ = false;
  bool stale_ = false;
  bool eventful_ = false;

  Clock::time_point last_heard_ = Clock::now();
  std::optional<Clock::time_point> down_since_;
  std::string down_reason_;
};

}  // namespace outfall::kafka
