#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/error.h"
#include "store/hdfs/block.h"
#include "store/hdfs/settings.h"
#include "store/hdfs/socket.h"

namespace outfall::hdfs {

// A pipeline that failed, and the DataNode that is to blame.
class PipelineError : public Error {
 public:
  PipelineError(const std::string& message, std::size_t culprit)
      : Error(Kind::unavailable, message), culprit_(culprit) {}

  // An index into the block's replicas.
  [[nodiscard]] std::size_t culprit() const { return culprit_; }

 private:
  std::size_t culprit_;
};

// Streams one new block down a pipeline of DataNodes. One thread writes, and another may call `keep_alive`.
// It keeps no copy of what it has sent, so after any error it is of no more use.
class BlockWriter {
 public:
  // Throws a PipelineError if the pipeline cannot be set up.
  BlockWriter(const LocatedBlock& located, std::uint32_t chunk_size, const std::string& client,
              const Settings& settings);

  // Its size counts every byte sent.
  [[nodiscard]] const Block& block() const { return block_; }

  // Sends the bytes from where they are, and does not wait for the DataNodes to store them.
  void write(std::string_view bytes);
  // Waits until every DataNode has all that was written, and with `durable` until it is on their disks.
  void flush(bool durable);
  // Ends the block, durably.
  void finish();

  // Sends a heartbeat if nothing was sent since the last call. Never waits for the writer, and leaves any
  // failure for the writer to throw.
  void keep_alive();

 private:
  struct Packet {
    std::int64_t sequence = 0;
    std::uint64_t offset = 0;
    // The data is these two. `head` is whole chunks, unless `body` is empty.
    std::string_view head;
    std::string_view body;
    bool sync = false;
    bool last = false;
  };

  [[nodiscard]] std::unique_lock<std::mutex> lock_healthy();
  void send(const Packet& packet);
  void await_acks(std::int64_t still_outstanding);
  void receive_ack();

  Block block_;
  const std::vector<Replica> replicas_;
  const std::size_t chunk_size_;
  std::mutex mutex_;
  Socket socket_;
  std::string partial_chunk_;  // The end of what was sent; the next packet starts by repeating it.
  std::int64_t sent_ = 0;
  std::int64_t acknowledged_ = 0;
  bool idle_ = false;
  std::optional<Error> failure_;
};

}  // namespace outfall::hdfs
