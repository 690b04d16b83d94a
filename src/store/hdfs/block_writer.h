#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/budget.h"
#include "store/hdfs/pipeline.h"

namespace outfall::hdfs {

// Streams one new block down a pipeline of DataNodes. It keeps each packet until all have it, so that it can
// go on without one that fails. One thread writes, and others may call the last two methods. After an Error
// it is of no more use.
class BlockWriter {
 public:
  // Throws a PipelineError if the pipeline cannot be set up.
  BlockWriter(Client& client, OpenFile file, LocatedBlock located, std::uint32_t chunk_size);

  // Its size counts every byte sent.
  [[nodiscard]] Block block() const;
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // Does not wait for the DataNodes to store the bytes, unless too many are on their way. They lie in
  // `owner`.
  void write(std::string_view bytes, const std::shared_ptr<const Buffer>& owner);
  // Waits until every DataNode has all that was written, and with `durable` until it is on their disks.
  void flush(bool durable);
  // Ends the block, durably.
  void finish();

  // Neither waits for the writer, and both leave any failure for it to deal with.
  void collect_acks();
  // Also sends a heartbeat if nothing was sent since the last call.
  void keep_alive();

 private:
  struct Unacknowledged {
    std::int64_t sequence;
    std::uint64_t end;
    bool last;
    Buffer front;
    std::string_view body;
    std::shared_ptr<const Buffer> owner;
    Budget::Charge charge;
  };

  void send(Packet packet, const std::shared_ptr<const Buffer>& owner = nullptr);
  void make_room();
  void await_acks(std::size_t still_outstanding);
  void receive_ack();
  void look_after(bool heartbeat);
  template <class Step>
  void or_recover(Step&& step);
  void recover(PipelineError error);
  void replace_datanode();
  void resume();

  Client& client_;
  const OpenFile file_;
  const std::uint32_t chunk_size_;
  std::uint64_t size_ = 0;
  std::string partial_chunk_;  // The end of what was sent; the next packet starts by repeating it.
  std::int64_t next_sequence_ = 0;
  bool durable_ = true;

  mutable std::mutex mutex_;
  LocatedBlock located_;  // Its size is what has been acknowledged.
  std::optional<Pipeline> pipeline_;
  std::deque<Unacknowledged> unacknowledged_;
  std::vector<Replica> failed_;
  bool idle_ = false;
  std::exception_ptr failure_;  // Found while the writer was away.
};

}  // namespace outfall::hdfs
