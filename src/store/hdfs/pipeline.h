#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "outfall/bytes.h"
#include "outfall/error.h"
#include "store/hdfs/client.h"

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

struct Packet {
  static constexpr std::int64_t heartbeat = -1;

  std::int64_t sequence = heartbeat;
  std::uint64_t offset = 0;
  // The data is these two. `head` is less than a chunk.
  std::string_view head;
  std::string_view body;
  bool sync = false;
  bool last = false;

  [[nodiscard]] std::uint64_t end() const { return offset + head.size() + body.size(); }
  // All that is sent before `body`.
  [[nodiscard]] Buffer encode_front(std::size_t chunk_size) const;
};

// One connection to a chain of DataNodes. A failure of theirs is a PipelineError.
class Pipeline {
 public:
  // Hadoop's numbers for why it is set up.
  enum class Stage : std::uint32_t { resume = 3, close = 5, create = 6 };
  // For the first two. The block's size is what all DataNodes have acknowledged.
  struct Recovery {
    std::uint64_t sent = 0;
    std::uint64_t generation = 0;  // The new one.
  };

  Pipeline(Client& client, const LocatedBlock& located, std::uint32_t chunk_size, Stage stage,
           Recovery recovery);

  void send(std::string_view front, std::string_view body = {});
  // The sequence number of the next packet that every DataNode has.
  [[nodiscard]] std::int64_t receive_ack();
  [[nodiscard]] bool has_ack() const { return socket_.readable(); }
  // Does nothing if that would wait.
  void send_heartbeat();

 private:
  std::vector<Replica> replicas_;
  std::chrono::milliseconds heartbeat_period_;
  net::Socket socket_;
};

// Has `from` copy what it has acknowledged of an open block to `to`.
void copy_replica(Client& client, const LocatedBlock& located, const Replica& from, const Replica& to);

}  // namespace outfall::hdfs
